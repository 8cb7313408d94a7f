import numpy as np
import pytest

import neurosim as ns
from tests.helpers import XOR, named, wired

figure = pytest.importorskip("matplotlib.figure")


@pytest.fixture
def ax():
    return figure.Figure().subplots()


def test_the_error_curve_is_the_historys(ax):
    history = ns.Network.layered(2, 1).train(*XOR, ns.Backprop(1), 5, validation=XOR)
    assert ns.plots.errors(history, ax) is ax
    assert ax.lines[0].get_xydata().tolist() == [[n, e] for n, e in enumerate(history.errors, 1)]
    assert list(ax.lines[1].get_ydata()) == history.validation_errors


def test_regions_show_the_outputs_the_data_and_each_first_layer_line(ax):
    net = ns.Network.layered(2, 3, 1, seed=0)
    assert ns.plots.regions(net, *XOR, ax=ax) is ax
    left, _, _, top = ax.images[0].get_extent()
    assert ax.images[0].get_array()[-1, 0] == pytest.approx(net.predict([left, top])[0])
    for neuron, line in zip(net.hidden, ax.lines, strict=True):
        for point in (line.get_xy1(), line.get_xy2()):
            net.forward(point)
            assert neuron.net_input == pytest.approx(0, abs=1e-12)
    assert ax.collections[-1].get_offsets().tolist() == [[0, 1], [1, 0]]


def test_regions_take_classes_zero_weights_and_any_names(ax):
    net = named(r"$\bad{$", "_b")
    net.add_output("_$x^$")
    ns.plots.regions(net, XOR[0], np.eye(2)[[0, 1, 1, 0]], ax).figure.savefig("plot.png")
    assert "_$x^$" in [text.get_text().strip() for text in ax.get_legend().get_texts()]
    with pytest.raises(ValueError, match="two numeric inputs"):
        ns.plots.regions(wired(("x", "y", 1)), ax=ax)
