import copy
import json
import math
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formats import saved
from neurosim.testing import networks
from tests.helpers import ROOT, XOR, assert_close, numbers, wired


def trained():
    net = ns.Network.layered(2, 2, 1, seed=0)
    net["X1", "Z1"].frozen = True
    net["Z2"].activation = ns.Activation("mine", np.sin, np.cos, bounds=(-1, math.inf))
    net.graph["X2"]["Z2"]["colour"] = net.graph.nodes["Z2"]["colour"] = "red"
    net.train(*XOR, ns.Adam(loss=ns.Loss("far", lambda t, y: abs(t - y))), epochs=2, shuffle=True)
    return net


@given(networks(values=st.floats(allow_nan=False, allow_infinity=False)))
def test_every_way_of_copying_is_exact_to_the_bit(net):
    net.save("net.json")
    copies = net.copy(), copy.copy(net), copy.deepcopy(net), pickle.loads(pickle.dumps(net))
    for other in (ns.load("net.json"), *copies):
        assert repr(numbers(other)) == repr(numbers(net))
        assert repr(other.neurons + other.connections) == repr(net.neurons + net.connections)
        assert other.add_hidden("new").bias == net.copy().add_hidden().bias
        assert "new" not in net


def test_a_relu_output_is_still_a_relu():
    wired(("x", "y", 1), activation="relu").save("net.json")
    assert ns.load("net.json").predict([-2]) == [0]


def test_a_users_activation_must_be_supplied():
    sine = ns.Activation("sine", math.sin, lambda net: math.cos(net))
    net = wired(("x", "y", 1), activation=sine)
    net.save("net.json")
    with pytest.raises(ns.FileFormatError, match=r"net.json.*'sine'.*activations=\["):
        ns.load("net.json")
    for other in (ns.load("net.json", activations=[sine]), copy.deepcopy(net)):
        assert other.predict([1]) == [math.sin(1)]
    net.add_hidden(activation=ns.Activation("sine", math.cos, math.sin))
    with pytest.raises(ValueError, match="two different activations"):
        net.save("net.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_still_opens(encoding):
    net = wired(("x größe", "y", 1))
    net.save("net.json")
    text = Path("net.json").read_text("utf-8")
    Path("net.json").write_text(text, encoding, newline="\r\n")
    assert numbers(ns.load("net.json")) == numbers(net)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:200], "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: '{"layers": []}', "not a saved network"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3.*upgrade"),
        (lambda text: text.replace('"bias"', '"bais"', 1), "Z1 lacks 'bias'"),
        (lambda text: text.replace('"frozen"', '"frozn"'), "is not .source, target, weight."),
        (lambda text: text.replace('["X1", "Z2"', '["X9", "Z2"'), "no neuron 'X9'"),
        (lambda text: text.replace('["X1", "Z2"', '["Y1", "Z2"'), "cycle"),
        (lambda text: text.replace('"bias": ', '"bias": NaN, "b": ', 1), "unknown entry 'b'"),
    ],
)
def test_a_bad_file_gives_its_name_and_the_cause(damage, cause):
    trained().save("net.json")
    Path("net.json").write_text(damage(Path("net.json").read_text()))
    with pytest.raises(ns.FileFormatError, match=f"net.json: .*{cause}"):
        ns.load("net.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@given(JSON)
def test_any_value_in_any_place_gives_a_network_or_one_clear_error(junk):
    trained().save("net.json")
    whole = json.loads(Path("net.json").read_text())
    for holder, key in list(places(whole)):
        original = holder[key]
        holder[key] = junk
        Path("net.json").write_text(json.dumps(whole))
        holder[key] = original
        try:
            assert all(map(math.isfinite, numbers(ns.load("net.json")).values()))
        except ns.FileFormatError as error:
            assert "net.json" in str(error)


def test_a_failed_save_leaves_the_old_file_whole(monkeypatch):
    Path("net.json").write_text("old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ns.FileAccessError, match="net.json: No space"):
        trained().save("net.json")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("net.json", "old")]


def test_a_missing_or_huge_file_is_named(monkeypatch):
    with pytest.raises(FileNotFoundError, match="cannot read nowhere.json"):
        ns.load("nowhere.json")
    trained().save("net.json")
    monkeypatch.setattr(saved, "MAX_BYTES", 100)
    with pytest.raises(ns.TooLargeError, match="net.json"):
        ns.load("net.json")


def test_a_file_of_version_1_opens_whole_and_resumes():
    """The file was written by release 0.1.0. Never write it again."""
    path = ROOT / "tests/formats/version-1.json"
    net = ns.load(path, activations=[ns.Activation("sine", math.sin, math.cos)])
    net.save("again.json")
    old, new = json.loads(path.read_bytes()), json.loads(Path("again.json").read_bytes())
    for record in new["neurons"]:
        record |= record.pop("coding", {})
    new["neurons"][-1] |= {
        "activation": "ternary_step",
        "dead_zone": net["ts"].activation.dead_zone,
    }
    assert new == old | {"version": 2, "activations": {"sine": None}}
    inputs = [[160, "north", 0.5], [180, "south", -1], [175, "north", 0]]
    targets = [1, 2.5, 1]
    assert_close(net.predict(inputs[0], decode=False), [0.5363062198043529, 0.46369378019564716])
    for step in ("s", "bs", "ts"):
        net.remove(step)
    history = net.train(inputs, targets, net.last_rule, epochs=2, shuffle=True)
    assert_close(history.errors, [1.7182439348930232, 1.4903570022875128])


def test_a_new_built_in_takes_no_name_from_a_file():
    text = (ROOT / "tests/formats/version-1.json").read_text("utf-8").replace('"sine"', '"gelu"')
    Path("net.json").write_text(text, "utf-8")
    with pytest.raises(ns.FileFormatError, match="your own activation 'gelu'"):
        ns.load("net.json")
    mine = ns.Activation("gelu", np.sin)
    ns.load("net.json", activations=[mine]).save("net.json")
    assert ns.load("net.json")["Z7"].activation == mine != ns.activations.find("gelu")


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([["exp", "net"]] * 100_000 + ["#0"], "100,000 operations, and the limit is 500"),
        ([["__import__", "os"], "#0"], "unknown step"),
        ([["exp", "net", 1], "#0"], "unknown step"),
        ([["exp", "#0"], "#0"], "no argument or earlier step"),
        ([["exp", "net; import os"], "#0"], "no argument or earlier step"),
        ([["exp", [["exp", "net"]]], "#0"], "no argument or earlier step"),
        ([], "empty"),
    ],
)
def test_a_formula_in_a_file_is_checked(steps, cause):
    wired(("x", "y", 1), activation=ns.Activation("mine", np.exp)).save("net.json")
    whole = json.loads(Path("net.json").read_text())
    whole["activations"]["mine"]["function"] = steps
    Path("net.json").write_text(json.dumps(whole))
    with pytest.raises(ns.FileFormatError, match=cause):
        ns.load("net.json")


def test_the_longest_and_deepest_formula_runs_everywhere(engine):
    def nested(net):
        for _ in range(160):
            net = np.tanh(net * net + net)
        return net

    wired(("x", "y", 1), activation=ns.Activation("nested", nested)).save("net.json")
    net = ns.load("net.json")
    assert_close(net.predict([0.3], engine), [nested(0.3)])
    assert "too long to print" in net.step([0.3], [0], ns.Backprop(0.1)).explain().text


def test_a_file_that_may_not_be_written_is_not_replaced(monkeypatch):
    Path("net.json").write_text("old")

    def as_a_user(path, mode="r", *more, real=Path.open, **options):  # root may write any file
        if path.name == "net.json" and "r" not in mode:
            raise PermissionError(13, "Permission denied")
        return real(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", as_a_user)
    with pytest.raises(ns.FileAccessError, match="net.json: Permission denied"):
        trained().save("net.json")
    assert Path("net.json").read_text() == "old"


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="needs /dev/fd")
def test_a_file_that_is_already_open_is_added_to():
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        Path("stdout").symlink_to(f"/dev/fd/{log.fileno()}")
        trained().save("stdout")
    assert Path("log").read_text().startswith('before\n{\n  "format"')


def test_a_users_activation_is_pickled_with_the_network():
    net = wired(("x", "y", 1), activation=ns.Activation("sine", math.sin, math.cos))
    assert pickle.loads(pickle.dumps(net)).gradients([1], [0]) == net.gradients([1], [0])


def test_json_is_not_written_under_the_name_of_another_format():
    with pytest.raises(ValueError, match="use draw"):
        trained().save("net.svg")
