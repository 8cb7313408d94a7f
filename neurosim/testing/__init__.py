"""Property-based testing of neural networks, for your code and for ours."""

from typing import TYPE_CHECKING, Any

from neurosim.testing.checks import check_forward, check_gradients, check_step, check_training
from neurosim.testing.mismatch import Mismatch
from neurosim.testing.scheme import worth

if TYPE_CHECKING:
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
    "check_training",
    "datasets",
    "layered_networks",
    "networks",
    "patterns",
    "round_numbers",
    "separable_datasets",
    "worth",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Only the strategies need Hypothesis, which is slow to import."""
        if name not in __all__:
            raise AttributeError(f"module 'neurosim.testing' has no attribute {name!r}")
        from neurosim.testing import strategies

        return getattr(strategies, name)
