"""Diagrams: we work out the geometry, and Graphviz or TikZ paints it.

A weight passes through these in turn:

    views      which number stands on each connection, and in each neuron
    selection  which neurons and connections there is room for
    parts      each one's colour, width and label
    placing    where each goes, by `layout`, `labels` and `side_edges`
    compose    the whole `Figure`, with its captions and its legend
    diagram    that figure in a format, by `dot` and `painting`, `svg` or `tikz`

`grids`, `blocks` and `opened` make other kinds of figure from a view.
"""
