"""What a check asks of the user's function, and the cases on which it is tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas.learning import learning_of
from neurosim.formulas.losses import LossLike
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Backprop, DeltaRule, Perceptron, is_built_in
from neurosim.model.layers import ROWS
from neurosim.network import Network
from neurosim.notation.notation import NotationLike, find
from neurosim.testing import strategies
from neurosim.training import step, suitability

Kind = Literal["forward", "gradients", "step"]
RULES = {"backprop": Backprop, "delta": DeltaRule, "perceptron": Perceptron}
RATES = (0.5, 0.25, 1.0, 0.1)
SEARCHED = 120  # weights, past which fixed sizes get random cases only, with no shrinking


@dataclass(eq=False)
class Case:
    net: Network
    x: Floats
    target: Floats
    rule: Rule

    @cached_property
    def step(self) -> step.Step:
        """What the message engine would do. The network keeps its weights."""
        targets = self.target
        if len(targets) < len(self.x) and targets.ndim == 2:  # it is for a sequence's last step
            targets = np.vstack([np.full((len(self.x) - 1, targets.shape[1]), np.nan), targets])
        return step.record(self.net._wiring, self.x, targets, learning_of(self.rule))

    def expected(self, kind: Kind) -> Floats:
        """Each output or, by parameter, each gradient or new weight. NaN where nothing is asked."""
        plan, before = self.step.before
        if kind == "forward":
            return np.array([self.step.output[plan.names[i]] for i in plan.outputs])
        if kind == "gradients":  # the rule's learning rate is 1
            return np.where(before.frozen, np.nan, 0.0 - self.step.changes)
        values = self.step.after.values.copy()
        own = self.step.own_plan
        values[own.biases.parameters[own.inputs]] = np.nan
        return values


@dataclass
class Task:
    """The keywords that the three checks share. `check_step` describes them."""

    kind: Kind
    activation: Any = None
    output_activation: Any = None
    loss: LossLike | None = None
    rule: Any = "backprop"
    rows: str = "receivers"
    biases: bool = True
    layers: int | tuple[int, int] | None = None
    sizes: Sequence[int] | None = None
    graph: bool = False
    ties: bool = False
    delays: bool = False
    examples: int = 100
    seed: int = 0
    notation: NotationLike = "sender_first"

    def __post_init__(self) -> None:
        checks.choice(self.rows, "rows", ROWS)
        checks.whole(self.examples, "examples", low=1)
        find(self.notation)
        self._choose_rule()
        shallow = not learning_of(self.rule).backpropagates
        default = "step" if isinstance(self.rule, Perceptron) else "sigmoid"
        if getattr(self.rule, "update", None) == "target":
            default = "bipolar_step"
        self.activation = self.activation or default
        if (self.sizes is not None) + (self.layers is not None) + self.graph > 1:
            raise InvalidValueError("give only one of sizes, layers and graph=True")
        if (self.ties or self.delays) and not self.graph:
            raise InvalidValueError("matrices can show neither ties nor delays: add graph=True")
        layers: Any = (1, 1 if shallow else 3) if self.layers is None else self.layers
        low, high = layers if isinstance(layers, tuple) else (layers, layers)
        self.depths = range(
            checks.whole(low, "layers", 1), checks.whole(high, "layers", low, 8) + 1
        )
        trial = Network.layered(*self.sizes or [2] * (high + 1), **self._activations(0))
        if self.kind != "forward":
            suitability.check_rule(trial.snapshot(), learning_of(self.rule))

    def _choose_rule(self) -> None:
        rule = self.rule
        if isinstance(rule, str):
            rule = RULES[checks.choice(rule, "rule", RULES)]
        rule = rule(1.0) if rule in RULES.values() else rule
        if not (isinstance(rule, Rule) and is_built_in(rule)) or learning_of(rule).memories:
            raise InvalidTypeError(
                f"rule must be Backprop without momentum, DeltaRule or Perceptron, not {rule!r}: "
                "the checks know only those, and one step cannot show an optimiser's memory"
            )
        if self.loss is not None and not isinstance(rule, Backprop):
            raise InvalidValueError(f"{type(rule).__name__} takes no loss")
        self.rule = replace(rule, loss=self.loss) if self.loss else rule  # type: ignore[type-var]

    def _activations(self, n: int) -> dict[str, Any]:
        """The nth of the activations that were allowed, going round."""
        inner = strategies.several(self.activation)
        final = (
            [None] if self.output_activation is None else strategies.several(self.output_activation)
        )
        return {"activation": inner[n % len(inner)], "output_activation": final[n % len(final)]}

    def _rule(self, rate: float) -> Any:
        return replace(self.rule, learning_rate=rate if self.kind == "step" else 1.0)

    @property
    def searchable(self) -> bool:
        return sum(a * b for a, b in pairwise(self.sizes or ())) <= SEARCHED

    def searches(self) -> list[st.SearchStrategy[Case]]:
        """Where to look, in turn. A large graph is slow to shrink, so small ones come first."""
        common: Any = {"activations": self.activation, "output_activations": self.output_activation}
        common["biases"] = self.biases
        if self.graph:
            common["frozen"], deep = False, learning_of(self.rule).backpropagates
            common |= {"ties": self.ties, "delays": self.delays}
            small = strategies.networks(max_inputs=2, max_hidden=2 * deep, max_outputs=2, **common)
            spaces = [small, strategies.networks(max_hidden=5 * deep, **common)]
        else:
            common |= {"min_layers": self.depths[0], "max_layers": self.depths[-1]}
            spaces = [strategies.layered_networks(sizes=self.sizes, **common)] * self.searchable

        @st.composite
        def cases(draw: st.DrawFn, nets: st.SearchStrategy[Network]) -> Case:
            net = draw(nets)
            x, target = draw(strategies.patterns(net))
            return Case(net, x, target, self._rule(draw(st.sampled_from(RATES))))

        return [cases(nets) for nets in spaces]

    def probes(self) -> Iterator[Case]:
        """Larger cases with no round numbers, on which different mistakes give different results.

        Some have square layers, where a transposed matrix still runs.
        """
        random = np.random.default_rng(self.seed)
        shapes = [
            (3, 3, 3, 3),
            (4, 3, 2, 3),
            (2, 2, 2, 2),
            (2, 4, 3, 2),
            (3, 2, 4, 4),
            (4, 4, 4, 4),
        ]
        for n in range(24 if self.searchable else 4):
            shape, depth = shapes[n // len(self.depths) % 6], self.depths[n % len(self.depths)]
            sizes = self.sizes or [shape[layer % 4] for layer in range(depth + 1)]
            net = Network.layered(*sizes, **self._activations(n))
            if self.graph:
                for neuron in net.outputs + net.hidden:
                    if ("X1", neuron) not in net:
                        net.connect("X1", neuron)
            if self.delays:
                _add_delays(net)
            if self.ties:
                net.tie(net.connections[0], net.connections[-1])
            plan, state = net.snapshot()
            # Whole numbers often land on a step's threshold. Other weights shrink with the fan in.
            ties = bool(net.outputs[0].activation.levels) and n % 2 == 0
            grain, reach = (1, 1) if ties else (256, 256)
            values = random.integers(-reach, reach + 1, len(state.values) + sizes[0]) / grain
            fan_in = np.zeros(plan.parameter_count)
            fan_in[plan.links.parameters] = plan.fan_in[plan.links.receivers]
            scale = 1 if ties else 2.0 ** -np.floor(np.log2(np.maximum(fan_in, 4) / 4) / 2)
            frozen = state.frozen if self.biases else plan.is_bias
            weights = np.where(frozen, 0.0, values[sizes[0] :] * scale)
            net._wiring.set_state(state._replace(values=weights, frozen=frozen))
            x, target = values[: sizes[0]], _target(net, random)
            if self.delays:
                x = np.array([x, -x[::-1], x / 2])
                target = np.array([target, _target(net, random), _target(net, random)])
            yield Case(net, x, target, self._rule(RATES[n % 2]))


def _add_delays(net: Network) -> None:
    """Each neuron of the first layer hears itself or, if it may feed nothing, an earlier input."""
    for neuron in [each for each in net.neurons if each.role != "input"][:2]:
        source = net.inputs[0] if neuron.activation.is_joint else neuron
        if (source, neuron) in net:
            net.disconnect(source, neuron)
        net.connect(source, neuron, delay=1)


def _target(net: Network, random: np.random.Generator) -> Floats:
    activation, count = net.outputs[0].activation, len(net.outputs)
    if activation.is_joint:
        return np.eye(count)[random.integers(count)]  # type: ignore[no-any-return]
    if activation.levels:
        return random.choice([activation.levels[0], activation.levels[-1]], count).astype(float)
    low, high = np.clip(activation.bounds, -1, 1)
    return np.asarray(low + (high - low) * random.integers(0, 33, count) / 32)
