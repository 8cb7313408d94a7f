import numpy as np
import pytest

import neurosim as ns
from tests.helpers import assert_close

torch = pytest.importorskip("torch")
models = pytest.importorskip("tests.importing.models")
nn, Module = torch.nn, models.Module

# These have frozen normalisation or slopes, plain weights, or one bias to a gate.
LEARN_OTHERWISE = {"normalised", "resnet", "one dimension", "weight norm", "spectral norm"}
LEARN_OTHERWISE |= {"rnn", "lstm", "gru", "cell in a loop"}


def made(name):
    torch.manual_seed(0)
    make, shape = models.MODELS[name]
    model = make().double()
    for module in model.modules():
        if isinstance(module, nn.modules.batchnorm._BatchNorm):
            module.running_mean.normal_()
            module.running_var.uniform_(0.5, 2)
    return model, shape


def answers(model, x, net):
    """For one pattern or sequence, in our layout."""
    rnn = next((m for m in model.modules() if isinstance(m, nn.RNNBase)), None)
    result = model(x.unsqueeze(1 if rnn and not rnn.batch_first else 0))
    parts = result if isinstance(result, tuple) else (result,)
    if rnn:
        parts = parts[:1]  # the others are its state
    return torch.cat([each.ravel() for each in parts]).reshape(-1, len(net.outputs))


@pytest.mark.parametrize("name", models.MODELS)
def test_a_model_gives_the_same_outputs_trains_on_and_draws(name):
    model, shape = made(name)
    before = {key: value.clone() for key, value in model.state_dict().items()}
    random = torch.get_rng_state()
    net = ns.Network.from_torch(model, shape)
    assert model.training and torch.equal(random, torch.get_rng_state())
    assert all(torch.equal(value, before[key]) for key, value in model.state_dict().items())

    is_recurrent = any(c.delay for c in net.connections)
    if is_recurrent:
        x = torch.randn(6, len(net.inputs)).double()
        pattern = x.numpy()
    else:
        x = torch.randn(shape or len(net.inputs)).double()
        pattern = x.numpy().ravel()
    theirs = answers(model.eval(), x, net)
    assert_close(np.atleast_2d(net.predict(pattern))[-len(theirs) :], theirs.detach(), 1e-9)
    net.save("net.json")
    assert_close(ns.load("net.json").predict(pattern), net.predict(pattern))
    assert net.draw().svg

    target = np.full(theirs.shape, 0.5)
    net.train([pattern], [target if is_recurrent else target[0]], ns.Backprop(0.01), epochs=1)
    after = np.atleast_2d(net.predict(pattern))[-len(theirs) :]
    if name in LEARN_OTHERWISE:
        assert ((after - 0.5) ** 2).sum() < ((theirs - 0.5) ** 2).sum()
    else:  # the very step that PyTorch takes
        ((theirs - 0.5) ** 2 / 2).sum().backward()
        torch.optim.SGD(model.parameters(), 0.01).step()
        assert_close(after, answers(model, x, net).detach(), 1e-9)


def test_names_come_from_the_module_and_activations_join_their_layers():
    net = ns.Network.from_torch(made("classifier")[0].float())
    assert [n.name for n in net.hidden[:1] + net.outputs[-1:]] == ["fc1[0]", "fc2[2]"]
    assert repr(net) == "Network(6 inputs, 4 hidden, 3 outputs, 36 connections)"
    plain = ns.Network.from_torch(nn.Sequential(nn.Linear(1, 1), nn.ReLU(), nn.Linear(1, 1)))
    assert [n.name for n in plain.neurons] == ["X1", "Z1", "Y1"]


@pytest.mark.parametrize(
    ("model", "shape", "message"),
    [
        (nn.Sequential(nn.Linear(2, 2), nn.LayerNorm(2)), None, r"layer_norm, in 1 \(LayerNorm\)"),
        (nn.Sequential(nn.Embedding(5, 2)), None, "Embedding"),
        (nn.LSTM(2, 2, bidirectional=True), None, "bidirectional"),
        (nn.Sequential(nn.Linear(2, 2), nn.Softmax(1), nn.Linear(2, 1)), None, "softmax"),
        (nn.Sequential(nn.Linear(2, 2), nn.Softmax(0)), None, "Softmax"),
        (nn.Conv2d(1, 1, 3), None, "input_shape="),
        (nn.Linear(2, 2), 3, "input_shape"),
        (Module(lambda m, x: x if x.sum() > 0 else -x), 2, "depend on the input"),
        (Module(lambda m, x: nn.functional.dropout(x)), 2, "training=self.training"),
        (Module(lambda m, x: x + torch.randn(2)), 2, "would differ"),
        (Module(lambda m, x: m.fc(x) - m.fc(x).mean(0), fc=nn.Linear(2, 2)), 2, "would differ"),
        (Module(lambda m, x: m.rnn(x)[0].mean(0), rnn=nn.RNN(1, 1)), None, "would differ"),
        ("model.pt", None, "not a str"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(model, shape, message):
    with pytest.raises(ns.InvalidValueError, match=message):
        ns.Network.from_torch(model, shape)


def test_a_model_past_the_limit_is_refused():
    with pytest.raises(ns.TooLargeError):
        ns.Network.from_torch(nn.Conv2d(16, 64, 7), (16, 100, 100))
