import numpy as np
import pytest

from tests.helpers import WORKED, worked


@pytest.mark.parametrize("name", WORKED)
def test_training_gives_the_known_numbers(name, engine):
    net, rule, case = worked(name)
    trace = net.copy().step(case["inputs"][0], case["targets"][0], rule)
    history = net.train(case["inputs"], case["targets"], rule, **case["train"], engine=engine)
    found = {
        "net_input": trace.net_input,
        "output": trace.output,
        "delta": trace.delta,
        "weight": {f"{c.source.name}->{c.target.name}": c.weight for c in net.connections},
        "bias": {neuron.name: neuron.bias for neuron in net.neurons},
        "errors": {str(epoch): error for epoch, error in enumerate(history.errors, 1)},
        "predict": net.predict(case["inputs"], engine=engine),
        "epochs": history.epochs,
    }
    assert history.engine == engine
    for what, expect in case["expect"].items():
        actual, expected = found[what], expect["values"]
        if isinstance(expected, dict):
            actual, expected = [actual[key] for key in expected], list(expected.values())
        np.testing.assert_allclose(actual, expected, rtol=0, atol=expect["within"], err_msg=what)
