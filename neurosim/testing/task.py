"""What a check asks of the user's function."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Literal

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import LINEAR, ActivationLike, several
from neurosim.formulas.learning import learning_of
from neurosim.formulas.losses import LossLike
from neurosim.formulas.rule import Rule, fields_of
from neurosim.formulas.rules import Backprop, DeltaRule, Perceptron
from neurosim.model.layers import ROWS
from neurosim.model.plan import Snapshot
from neurosim.model.wiring import check_size
from neurosim.network import Network
from neurosim.notation.notation import NotationLike, find
from neurosim.training import suitability

Kind = Literal["forward", "gradients", "step", "training"]
RULES = {"backprop": Backprop, "delta": DeltaRule, "perceptron": Perceptron}
VECTORS = ("flat", "columns", "rows")
MOST_ROWS = 64
USUAL_DEPTH = 3  # layers of weights, at most
MOST_DEPTH = 8


@lru_cache(maxsize=256)
def _small_network(sizes: tuple[int, ...], inner: Activation, final: Activation) -> Snapshot:
    return Network.layered(*sizes, activation=inner, output_activation=final, seed=0).snapshot()


def _most_weights(shape: tuple[int | None, ...]) -> int:
    return sum((a or 1) * (b or 1) for a, b in pairwise(shape))


@dataclass(frozen=True)
class Task:
    """The keywords that the checks share, as they were given. `check_step` describes them."""

    kind: Kind
    activation: ActivationLike | Sequence[ActivationLike] | None = None
    output_activation: ActivationLike | Sequence[ActivationLike] | None = None
    loss: LossLike | None = None
    rule: Rule | type[Rule] | str = "backprop"
    learning_rate: float | None = None
    rows: str = "receivers"
    vectors: str = "flat"
    biases: bool | str = True
    batch: bool | int = False
    reduction: str = "mean"
    layers: int | tuple[int, int] | None = None
    sizes: Sequence[int | None] | None = None
    graph: bool = False
    ties: bool = False
    delays: bool = False
    tolerance: float = 0.0
    extremes: bool = False
    examples: int = 100
    seed: int = 0
    notation: NotationLike = "sender_first"

    @classmethod
    def of(cls, kind: Kind, options: dict[str, Any]) -> "Task":
        known = [field.name for field in dataclasses.fields(cls) if field.name != "kind"]
        if unknown := [key for key in options if key not in known]:
            hint = checks.suggest(unknown[0], known)
            raise InvalidTypeError(f"a check has no option {unknown[0]!r}: {hint}")
        return cls(kind, **options)

    def __post_init__(self) -> None:
        checks.choice(self.rows, "rows", ROWS)
        checks.choice(self.vectors, "vectors", VECTORS)
        checks.choice(self.reduction, "reduction", ("mean", "sum"))
        if not isinstance(self.biases, bool):
            checks.choice(self.biases, "biases, unless True or False,", ("first", "last"))
        if not isinstance(self.batch, bool):
            checks.whole(self.batch, "batch", low=1, high=MOST_ROWS)
        checks.number(self.tolerance, "tolerance", low=0)
        checks.flag(self.extremes, "extremes")
        checks.whole(self.examples, "examples", low=1)
        checks.whole(self.seed, "seed")
        find(self.notation)
        self._check_wiring()
        self._check_rule()
        check_size(0, max(map(_most_weights, self.shapes)))

    def _check_rule(self) -> None:
        """Making the rule checks its rate, and a small network shows whether it suits."""
        self.rule_at(1.0 if self.learning_rate is None else self.learning_rate)
        sizes = tuple(min(size or 2, 2) for size in self.shapes[-1])
        for inner, final in self.activations:
            network = _small_network(sizes, inner, final)
            network.plan.check_runnable()
            if self.kind != "forward":
                suitability.check_rule(network, learning_of(self.chosen_rule))

    def _check_wiring(self) -> None:
        are_given = [self.sizes is not None, self.layers is not None, bool(self.graph)]
        if are_given.count(True) > 1:
            raise InvalidValueError("give only one of sizes, layers and graph=True")
        if (self.ties or self.delays) and not self.graph:
            raise InvalidValueError("matrices can show neither ties nor delays: add graph=True")
        if self.graph and isinstance(self.biases, str):
            raise InvalidValueError("with graph=True there is no matrix to hold the biases")
        if self.delays and (self.batch or self.kind == "training"):
            raise InvalidValueError("with delays=True a check takes one sequence, and one step")

    @cached_property
    def chosen_rule(self) -> Rule:
        rule: Any = self.rule
        if isinstance(rule, str):
            rule = RULES[checks.choice(rule, "rule", RULES)]
        if rule in RULES.values():
            rule = rule(1.0)
        learning = learning_of(rule)
        fields = [field.name for field in fields_of(rule)]
        if not learning.is_delta_times_x or "learning_rate" not in fields:
            raise InvalidTypeError(
                f"{rule!r} cannot be checked: a rule must have a learning_rate among its fields, "
                "and a correction of delta * x, as Backprop, Adam, DeltaRule and Perceptron do"
            )
        if learning.memories and self.kind != "training":
            raise InvalidTypeError(
                f"one step cannot show the memory of {rule!r}: use check_training, or a rule "
                "without momentum"
            )
        if self.loss is not None and "loss" not in fields:
            raise InvalidValueError(f"{type(rule).__name__} takes no loss")
        chosen: Rule = replace(rule, loss=self.loss) if self.loss else rule
        return chosen

    def rule_at(self, rate: float) -> Rule:
        """Gradients are the changes at a rate of 1."""
        return replace(self.chosen_rule, learning_rate=rate if self.takes_a_rate else 1.0)  # type: ignore[type-var]

    @property
    def takes_a_rate(self) -> bool:
        return self.kind in ("step", "training")

    @property
    def batch_size(self) -> int | None:
        """The rows of a batch, if they were given as a number."""
        return None if isinstance(self.batch, bool) else int(self.batch)

    @property
    def takes_a_table(self) -> bool:
        """Whether x has several rows."""
        return bool(self.batch) or self.delays or self.kind == "training"

    @cached_property
    def activations(self) -> list[tuple[Activation, Activation]]:
        """Of the hidden neurons and of the outputs. After a ReLU the outputs are linear at every
        depth, even with no hidden layer."""
        default = "step" if isinstance(self.chosen_rule, Perceptron) else "sigmoid"
        if getattr(self.chosen_rule, "update", None) == "target":
            default = "bipolar_step"
        inner = several(self.activation or default)
        if self.output_activation is not None:
            return [(one, other) for one in inner for other in several(self.output_activation)]
        is_deep = learning_of(self.chosen_rule).backpropagates
        return [(each, LINEAR if each.rectifier and is_deep else each) for each in inner]

    @cached_property
    def shapes(self) -> list[tuple[int | None, ...]]:
        """The layer sizes at each depth. None is any size."""
        if self.sizes is not None:
            if not isinstance(self.sizes, tuple | list) or len(self.sizes) < 2:
                raise InvalidValueError("sizes must be two or more, such as (2, None, 1)")
            return [tuple(None if n is None else checks.whole(n, "a size", 1) for n in self.sizes)]
        is_deep = learning_of(self.chosen_rule).backpropagates
        if self.layers is None:
            has_joint = any(inner.is_joint for inner, _ in self.activations)
            least = 1
            most = USUAL_DEPTH if is_deep and not has_joint else 1
        elif isinstance(self.layers, tuple):
            least, most = self.layers
        else:
            least = most = self.layers
        least = checks.whole(least, "layers", low=1)
        most = checks.whole(most, "layers", low=least, high=MOST_DEPTH)
        return [(None,) * (depth + 1) for depth in range(least, most + 1)]
