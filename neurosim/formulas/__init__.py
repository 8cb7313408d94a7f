"""A formula is data.

A function in plain NumPy is run once on symbols (`tracing`, `expression`), which gives a list
of `operations` (`formula`). Its value, its `derivative` and its other forms come from that list.
The `activations`, `losses` and `rules` are written in this way, as users write their own.

A rule has two more stops on its way to an engine: `rule_tracing` runs its methods on symbols,
and `learning` holds the formulas that they give.
"""
