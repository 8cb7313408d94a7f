"""Diagrams: we work out the geometry, and Graphviz or TikZ paints it."""
