import subprocess
import sys

import pytest
from hypothesis import Phase, find, given, settings

from neurosim.testing import layered_networks, networks, separable_datasets

SHRINK = settings(max_examples=1000, phases=[Phase.generate, Phase.shrink])


@pytest.mark.parametrize(
    "has",
    [
        lambda net: any(n.outgoing for n in net.outputs),
        lambda net: any(n.incoming and not n.outgoing for n in net.hidden),
        lambda net: any(n.outgoing and not n.incoming for n in net.hidden),
        lambda net: any(c.frozen for c in net.connections),
        lambda net: len({n.activation for n in net.hidden}) > 1,
    ],
)
def test_networks_reach_the_odd_shapes_and_shrink_to_few_neurons(has):
    assert len(find(networks(), has, settings=SHRINK).neurons) <= 4


@given(networks(max_inputs=2, min_hidden=2, max_hidden=3, max_connections=4, frozen=False))
def test_keywords_bound_a_network(net):
    assert len(net.inputs) <= 2 <= len(net.hidden) <= 3
    assert len(net.connections) <= 4
    assert not any(c.frozen for c in net.connections)


def test_weights_shrink_to_round_numbers():
    net = find(layered_networks(), lambda net: net.connections[0].weight < 0, settings=SHRINK)
    assert [c.weight for c in net.connections] == [-1]


@given(separable_datasets())
def test_separable_data_is_separated_by_its_line(data):
    assert ((data.inputs @ data.weights + data.bias) * data.targets[:, 0] > 0).all()


def test_importing_loads_no_hypothesis_profile():
    code = "import hypothesis as h; s = h.settings.default\n"
    code += "import neurosim.testing; assert h.settings.default is s"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
