"""Ctrl-C before every instruction of every edit."""

import contextlib
import gc
import itertools
from functools import partial

import numpy as np
import pytest

import neurosim as ns
from neurosim.model.checkpoint import Checkpoint
from neurosim.model.graph import Graph
from neurosim.network import wiring_of
from tests.helpers import assert_close, assert_whole, everything, is_interrupted, wired


def network():
    net = wired(("x1", "a", 1), ("x2", "b", 2), ("c", "a", 3), ("a", "y", 4), ("b", "y", 5))
    net.train([[1, 1]], [[1]], ns.Adam(), epochs=1, engine="messages")
    return net


def refused(net):
    with contextlib.suppress(ns.WiringError):
        net.connect_all(["b", "y"], ["c"])


def freeing_slots(net):
    net.remove("b")
    wiring_of(net)._free_unused_slots()


EDITS = {
    "add": lambda net: net.add_hidden(),
    "connect against the ranks": lambda net: net.connect("b", "c"),
    "connect_all": lambda net: net.connect_all(["x1", "b"], ["c"]),
    "refused": refused,
    "disconnect": lambda net: net.disconnect("a", "y"),
    "remove": lambda net: net.remove("a"),
    "free the slots": freeing_slots,
    "rename": lambda net: setattr(net["a"], "name", "new"),
    "set a weight": lambda net: setattr(net["a", "y"], "weight", 9),
    "set an activation": lambda net: setattr(net["a"], "activation", "tanh"),
    "initialize": lambda net: net.initialize(),
    "step": lambda net: net.step([1, 0], [1], ns.Adam()),
    "train": lambda net: net.train([[1, 0]], [1], ns.Adam(), 1, shuffle=True, engine="matrix"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_whole_or_not_made(name):
    edit = EDITS[name]
    finished = network()
    before = everything(finished)
    edit(finished)
    for at in itertools.count(step=7 if name in ("step", "train") else 1):
        net = network()
        if not is_interrupted(partial(edit, net), at):
            break
        assert everything(net) in (before, everything(finished)), at
        assert_whole(net)
        assert all(c.source._rank < c.target._rank for c in net.connections)
        assert_close(net.forward([1, 2]), net.predict([1, 2], "matrix"))
    assert at > 20


def test_going_back_to_the_best_network_is_whole_or_not_made():
    for at in itertools.count(step=3):
        net = network()
        checkpoint = Checkpoint(wiring_of(net))
        best = everything(net)
        net.remove("a")
        net["b"].name = "a"
        net.connect("c", net.add_hidden(bias=0), 1)
        before = everything(net)
        if not is_interrupted(checkpoint.restore, at):
            break
        assert everything(net) in (before, best)
        assert_whole(net)
    assert everything(net) == best


def test_a_large_edit_leaves_the_garbage_collector_on():
    for at in itertools.count(step=41):
        if not is_interrupted(lambda: ns.Network.layered(11, 10), at):
            break
        assert gc.isenabled()
    assert at > 1000


def test_a_second_interrupt_does_not_stop_the_undoing(monkeypatch):
    net = network()
    before = everything(net)
    interrupts = [KeyboardInterrupt] * 3
    remove = Graph.remove_connection

    def impatient(self, connection):
        remove(self, connection)
        if interrupts:
            raise interrupts.pop()

    monkeypatch.setattr(Graph, "remove_connection", impatient)
    with pytest.raises(KeyboardInterrupt):
        net.connect_all(["x1", "x2", "y"], ["c"])
    assert everything(net) == before
    assert np.isfinite(net.predict([1, 2])).all()
