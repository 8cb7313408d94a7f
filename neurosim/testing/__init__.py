"""Property-based testing of neural networks, for your code and for ours."""

from neurosim.testing.strategies import (
    datasets,
    layered_networks,
    networks,
    patterns,
    round_numbers,
    separable_datasets,
)

__all__ = [
    "datasets",
    "layered_networks",
    "networks",
    "patterns",
    "round_numbers",
    "separable_datasets",
]
