"""Property-based testing of neural networks, for your code and for ours."""

from neurosim.testing.checks import check_forward, check_gradients, check_step
from neurosim.testing.mismatch import Mismatch
from neurosim.testing.strategies import (
    datasets,
    layered_networks,
    networks,
    patterns,
    round_numbers,
    separable_datasets,
)

__all__ = [
    "Mismatch",
    "check_forward",
    "check_gradients",
    "check_step",
    "datasets",
    "layered_networks",
    "networks",
    "patterns",
    "round_numbers",
    "separable_datasets",
]
