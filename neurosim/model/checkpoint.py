"""A network as it was at one moment, kept so that it can be put back."""

from neurosim.model.atomic import to_the_end
from neurosim.model.wiring import Wiring


class Checkpoint:
    """It holds the wiring too. It copies nothing, since a structure and a state never change."""

    def __init__(self, wiring: Wiring, with_random: bool = False) -> None:
        self.wiring, self.structure, self.snapshot = wiring, wiring.structure, wiring.snapshot()
        self.random = wiring.random.bit_generator.state if with_random else None

    def restore(self) -> None:
        to_the_end(self._restore)

    def _restore(self) -> None:
        self.wiring.go_back(self.structure, self.snapshot.state)
        if self.random is not None:
            self.wiring.random.bit_generator.state = self.random
