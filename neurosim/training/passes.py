"""Running a network without changing its weights."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.arrays import Floats
from neurosim.engines import choice
from neurosim.engines.matrix import MatrixEngine
from neurosim.engines.messages import Message, Messenger, finish
from neurosim.errors import StateError, WiringError
from neurosim.formulas.learning import Differentiation, Learning, gradient_of, learning_of
from neurosim.formulas.losses import LossLike
from neurosim.model.plan import Key
from neurosim.model.storage import Storage
from neurosim.model.structure import Structure
from neurosim.model.unrolling import from_rest, unrolled
from neurosim.model.wiring import Wiring
from neurosim.patterns import sequences
from neurosim.patterns.coder import input_coder, output_coder
from neurosim.training import suitability
from neurosim.training.examples import Reader


def messenger(wiring: Wiring) -> Messenger:
    """It delivers among the network's own neurons, which then show the pass."""
    return wiring.structure.kept(_messenger)


def _messenger(structure: Structure) -> Messenger:
    return Messenger(structure.plan, structure.neurons)


def reset(wiring: Wiring) -> None:
    wiring.storage.begin_pass()
    for neuron in wiring.neurons:
        neuron.earlier_output = 0.0


def forward(wiring: Wiring, x: Any) -> NDArray[Any]:
    finish(walk_forward(wiring, x, watched=False))
    signals = np.array([[neuron.output for neuron in messenger(wiring).outputs]])
    answers: NDArray[Any] = wiring.derived(output_coder).decode(signals)[0]
    return answers


def walk_forward(wiring: Wiring, x: Any, watched: bool) -> Iterator[Message]:
    wiring.plan.check_runnable()
    pattern = wiring.derived(input_coder).pattern(x).tolist()
    stamp = wiring.storage.begin_pass()
    return _walk(wiring.storage, messenger(wiring).feed_forward(pattern, watched), stamp)


def walk_backward(wiring: Wiring, target: Any, loss: LossLike, watched: bool) -> Iterator[Message]:
    learning = gradient_of(loss)
    if wiring.plan.is_recurrent:
        raise WiringError(
            "the network has delays, so its deltas go back through a whole sequence: give one to "
            "gradients or step, or call backward on unroll(steps)"
        )
    targets = _target(wiring, target, learning)[0].tolist()
    storage = wiring.storage
    if storage.forward_stamp != storage.stamp:
        raise StateError("backward needs a whole forward pass since the last change: call forward")
    stamp = storage.begin_pass()
    storage.forward_stamp = stamp  # going back, even part of the way, leaves the outputs whole
    return _walk(storage, messenger(wiring).backpropagate(targets, learning, watched), stamp)


def _walk(storage: Storage, messages: Iterator[Message], stamp: int) -> Iterator[Message]:
    """The messages, for as long as nothing disturbs the pass that they belong to."""
    while storage.stamp == stamp:
        message = next(messages, None)
        if message is None:
            storage.forward_stamp = stamp
            return
        yield message
    raise StateError("the network changed, or began another pass, during this walk: start again")


def _target(wiring: Wiring, target: Any, learning: Learning) -> Floats:
    suitability.check_rule(wiring.snapshot(), learning)
    targets = wiring.derived(output_coder).pattern(target)[None]
    suitability.check_targets(wiring.plan, targets, learning)
    return targets


def predict(wiring: Wiring, inputs: Any, engine: str, decode: bool) -> Any:
    structure = wiring.structure
    plan, state = wiring.snapshot()
    plan.check_runnable()
    if plan.is_recurrent:
        given = sequences.read_inputs(structure.derived(input_coder), inputs)
        runner = choice.engine_of(structure, choice.choose(engine, plan, len(given.lengths)))
        outputs = runner.predict(state, given.rows, given.starts)
        answers = structure.derived(output_coder).decode(outputs) if decode else outputs
        return sequences.as_given(answers, given)
    signals, single = structure.derived(input_coder).encode(inputs)
    runner = choice.engine_of(structure, choice.choose(engine, plan, len(signals)))
    outputs = runner.predict(state, signals)
    answers = structure.derived(output_coder).decode(outputs) if decode else outputs
    return answers[0] if single else answers


def gradients(wiring: Wiring, x: Any, target: Any, loss: LossLike, engine: str) -> dict[Key, float]:
    plan, state = wiring.snapshot()
    learning = gradient_of(loss)
    example = Reader(wiring, learning).pattern(x, target)
    if plan.is_recurrent:
        learning = learning.with_gaps
    runner = choice.engine_of(wiring.structure, choice.light(engine, plan, rows_at_once=1))
    with np.errstate(all="ignore"):
        corrections, _ = runner.corrections(state, example.inputs, example.targets, learning)
    return plan.by_key(_uphill(corrections))


def input_gradients(wiring: Wiring, x: Any, target: Any, loss: LossLike) -> Floats:
    plan, state = wiring.snapshot()
    learning = learning_of(Differentiation()) if target is None else gradient_of(loss)
    example = Reader(wiring, learning).pattern(x, target)
    inputs = example.inputs
    if plan.is_recurrent:
        engine = MatrixEngine(unrolled(plan, len(inputs)))
        row = from_rest(plan, inputs[None])
        learning = learning.with_gaps
    else:
        engine = wiring.derived(MatrixEngine)
        row = inputs
    targets = example.targets.reshape(1, -1)
    with np.errstate(all="ignore"):
        done = engine.forward(state.values, row)
        deltas = engine.backward(state.values, done, targets, learning, to_inputs=True)
    first = row.size - inputs.size  # any before it carry a start into the sequence
    deltas = deltas[0, first : row.size].reshape(inputs.shape)
    gradients = deltas if target is None else _uphill(deltas)
    return gradients if plan.is_recurrent else gradients[0]


def _uphill(deltas: Floats) -> Floats:
    """A delta is -dL/dnet, so a gradient is its opposite. A plain minus would turn 0 into -0."""
    return 0.0 - deltas
