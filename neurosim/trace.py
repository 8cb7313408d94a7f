"""`Trace`, the record of one step, with the ways to show it."""

from neurosim.training.step import Step


class Trace(Step):
    """What `Network.step` did.

    `messages` are in order of delivery. `net_input`, `output`, `delta` and `target` are by
    neuron name. `change` and `new_weight` are by (source, target) for a weight, and by name
    for a bias.
    """

    def __repr__(self) -> str:
        return f"Trace({self.rule}, {len(self.messages):,} messages, error={self.error:.4g})"
