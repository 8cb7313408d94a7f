"""A formula is data.

A function in plain NumPy is run once on symbols (`tracing`, `expression`), which gives a list
of `operations` (`formula`). Its value, its `derivative` and its other forms come from that list.
The `activations`, `losses` and `rules` are written in this way, as users write their own.
"""
