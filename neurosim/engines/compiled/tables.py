"""How a network lies in memory, as the kernels are told of it. `layout` fills these tables in.

Each neuron has a *position*. A *row* holds one pattern's numbers: a *plane* of positions for the
outputs y, another for the net inputs, and so on.

A *panel* is one, two or four vectors of neurons that share a generation and an activation. Its
weights start with the biases, and then come the weights from each of its senders in turn. In a
*dense* panel all the neurons share one list of senders, and a missing connection is a frozen 0.
In a sparse panel each lane has a list of its own. A delayed sender has its position in the row
before, which is below 0.

A panel with just the same parameters as an earlier one *repeats* it, and has no weights of its own.
So a convolution's kernels are packed once or twice, and not for every place in the image.

Neurons that do not simply sum are in *folded* panels. These are sparse, but all their neurons have
equally many senders, in order of creation, and each term has a position of its own.
"""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from neurosim.formulas.combinations import COMBINATIONS, Combination
from neurosim.model.plan import Plan

N = TypeVar("N")  # a whole number, in Python or in a kernel
A = TypeVar("A")  # an array, likewise

PLANES = ("y", "net", "slope", "arriving", "delta", "t")
SPARSE = 0  # as a panel's form, which is otherwise its number of vectors
FORMS = (4, 2, 1, SPARSE)
FOLDED = {each: -n for n, each in enumerate(COMBINATIONS.values(), 1)}  # more forms
UNROLLED = 4  # a panel's senders are padded to a multiple of this
NOBODY = -1  # in a lane with no neuron, or for a weight with no parameter
ALL_BITS = np.array(-1).view(np.float64)


class Panel(NamedTuple, Generic[N]):
    form: N
    at: N  # the position of its first neuron
    width: N  # how many positions it has
    weights: N  # where they start
    tied: N  # whether any of them are shared, or it is folded: then it is corrected as in a batch
    repeats: N
    run: N  # how many panels in a row have its weights, from this one on; 0 if it is not the first
    senders: N  # where its list of them starts
    fan_in: N  # how many there are
    deep: N  # how many come before the first that is not an input
    consecutive: N  # whether the others have consecutive positions or, if folded, lanes are alike
    terms: N  # where the positions of its terms start, if it is folded
    kind: N  # its place in `Layout.kinds`
    is_output: N
    fire_at: N  # the positions that fire once it has its net inputs. Those are its own, except
    fire_width: N  # that joint outputs all fire with their last panel


class Sizes(NamedTuple, Generic[N]):
    inputs: N
    outputs: N
    panels: N
    tied: N  # how many of them are
    plane: N
    in_order: N  # whether the outputs have consecutive positions, in their own order


class Tables(NamedTuple, Generic[A]):
    """What the kernels read of a layout."""

    sizes: A
    panels: A
    senders: A  # positions; padding names the spare ones
    live: A  # by position: all bits set for a neuron, and none for padding; then an output's number
    outputs: A  # their positions


class Style(NamedTuple):
    """What the code of every kernel depends on."""

    lanes: int
    combinations: tuple[Combination, ...]  # other than sums


def style_of(plan: Plan, lanes: int) -> Style:
    used = {plan.combinations[i] for i in plan.folded}
    return Style(lanes, tuple(each for each in COMBINATIONS.values() if each in used))
