"""Running a network without changing its weights."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from neurosim.engines import choice
from neurosim.engines.messages import Message, MessageEngine
from neurosim.errors import StateError
from neurosim.model.losses import teaching_for
from neurosim.model.maths import Floats
from neurosim.model.plan import Key, Plan
from neurosim.model.wiring import Wiring
from neurosim.training import suitability


def messenger(wiring: Wiring) -> MessageEngine:
    engine = choice.engine_of(wiring, "messages")
    assert isinstance(engine, MessageEngine)
    return engine


def walk_forward(wiring: Wiring, x: Any, watched: bool) -> Iterator[Message]:
    pattern = wiring.plan.runnable.input_coder.pattern(x).tolist()
    wiring.storage.stamp += 1
    return _walk(wiring, messenger(wiring).feed_forward(pattern, watched), wiring.storage.stamp)


def walk_backward(wiring: Wiring, target: Any, loss: str) -> Iterator[Message]:
    targets = _target(wiring.plan.runnable, target, loss)[0].tolist()
    if wiring.forward_stamp != wiring.storage.stamp:
        raise StateError("backward needs a whole forward pass since the last change: call forward")
    wiring.forward_stamp = wiring.storage.stamp = wiring.storage.stamp + 1
    messages = messenger(wiring).backpropagate(targets, teaching_for(loss), watched=True)
    return _walk(wiring, messages, wiring.storage.stamp)


def _walk(wiring: Wiring, messages: Iterator[Message], stamp: int) -> Iterator[Message]:
    """The messages, for as long as nothing disturbs the pass that they belong to."""
    while wiring.storage.stamp == stamp:
        message = next(messages, None)
        if message is None:
            wiring.forward_stamp = stamp
            return
        yield message
    raise StateError("the network changed, or began another pass, during this walk: start again")


def _target(plan: Plan, target: Any, loss: str) -> Floats:
    suitability.check_loss(plan, loss)
    targets = plan.output_coder.pattern(target)[None]
    suitability.check_targets(plan, targets, loss)
    return targets


def predict(wiring: Wiring, inputs: Any, engine: str, decode: bool) -> NDArray[Any]:
    plan = wiring.plan.runnable
    signals, single = plan.input_coder.encode(inputs)
    with choice.running(wiring, choice.choose(engine, plan, len(signals), 0)) as runner:
        outputs = runner.predict(signals)
    answers = plan.output_coder.decode(outputs) if decode else outputs
    return answers[0] if single else answers


def gradients(wiring: Wiring, x: Any, target: Any, loss: str, engine: str) -> dict[Key, float]:
    plan = wiring.plan.runnable
    inputs, targets = plan.input_coder.pattern(x)[None], _target(plan, target, loss)
    with choice.running(wiring, choice.choose(engine, plan, 1, 1)) as runner:
        corrections, _ = runner.corrections(inputs, targets, teaching_for(loss))
    values = (0.0 - corrections).tolist()  # delta = -dL/dnet
    return {key: values[slot] for key, slot in plan.keys.items()}
