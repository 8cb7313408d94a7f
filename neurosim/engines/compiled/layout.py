"""Lays a network out for vectors, with a neuron to each lane.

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

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from neurosim.arrays import Ints, ints
from neurosim.formulas.activation import Activation
from neurosim.formulas.combinations import COMBINATIONS, SUM, Combination
from neurosim.model.plan import Plan

N = TypeVar("N")  # a whole number, in Python or in a kernel
A = TypeVar("A")  # an array, likewise

PLANES = ("y", "net", "slope", "arriving", "delta", "t")
SPARSE = 0  # as a panel's form, which is otherwise its number of vectors
FORMS = (4, 2, 1, SPARSE)
FOLDED = {each: -n for n, each in enumerate(COMBINATIONS.values(), 1)}  # more forms
UNROLLED = 4  # a panel's senders are padded to a multiple of this
SPARE = 32  # positions at the end of a plane, whose outputs are always 0
DEEP = 2**32  # it sorts the senders that need a delta last, and is lost as they become int32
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


class Kind(NamedTuple):
    activation: Activation
    is_output: bool


class Style(NamedTuple):
    """What the code of every kernel depends on."""

    lanes: int
    combinations: tuple[Combination, ...]  # other than sums


def style_of(plan: Plan, lanes: int) -> Style:
    used = {plan.combinations[i] for i in plan.folded}
    return Style(lanes, tuple(each for each in COMBINATIONS.values() if each in used))


class _Group(NamedTuple):
    generation: int
    kind: Kind
    combination: Combination
    fan_in: int  # unless they sum


class _Draft(NamedTuple):
    neurons: Ints  # by lane, or NOBODY
    senders: Ints | None  # their positions, if it is dense


def padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class Layout:
    """`parameters` gives the parameter of each packed weight, and `places` one place of each
    parameter. Tied weights have several."""

    def __init__(self, plan: Plan, lanes: int) -> None:
        self.plan, self.lanes, self.style = plan, lanes, style_of(plan, lanes)
        groups = self._groups()
        self.position = np.arange(plan.size)
        self.first_computing = stop = padded(len(plan.inputs), lanes)
        for neurons in groups.values():
            self.position[neurons] = stop + np.arange(len(neurons))
            stop += padded(len(neurons), lanes)
        self._next_term = stop
        for key, neurons in groups.items():
            stop += key.fan_in * padded(len(neurons), lanes) * bool(key.combination.share.uses)
        self.plane = padded(stop + SPARE, 16) + 8  # an odd number of cache lines keeps rows apart

        self.kinds = list(dict.fromkeys(key.kind for key in groups))
        self.panels: list[Panel[int]] = []
        self.generations: list[int] = []  # by panel
        self._senders, self._parameters = [ints([])], [ints([])]
        self._weight_count = self._sender_count = 0
        self._blocks: dict[tuple[int, bytes], int] = {}  # where each tied panel's weights start
        self._starts = [0]
        self.gaps: list[bool] = []  # by panel: whether it is dense, but lacks some connections
        numbers = {kind: n for n, kind in enumerate(self.kinds)}
        self._spans: dict[int, tuple[int, int]] = {}  # the first and last of outputs that are joint
        for group in plan.joint_groups:
            ends = int(self.position[group].min()), int(self.position[group].max())
            self._spans |= dict.fromkeys(group, ends)
        for key, neurons in groups.items():
            if key.combination is SUM:
                drafts = list(self._merged(list(self._drafts(neurons))))
            else:
                drafts = [
                    _Draft(neurons[n : n + lanes], None) for n in range(0, len(neurons), lanes)
                ]
            for draft in drafts:
                self._add(draft, key, numbers[key.kind])
                self.generations.append(key.generation)
        self._count_runs()

        self.parameters = np.concatenate(self._parameters)
        used = np.flatnonzero(self.parameters != NOBODY)
        self.places = np.zeros(plan.parameter_count, np.int64)
        self.places[self.parameters[used]] = used
        live, outputs = np.zeros((2, self.plane)), self.position[plan.outputs]
        live[0, self.position] = ALL_BITS
        for group in plan.joint_groups:
            live[1, self.position[group]] = np.arange(len(group))
        in_order = bool((np.diff(outputs) == 1).all())
        tied = sum(panel.tied for panel in self.panels)
        sizes = Sizes(len(plan.inputs), len(outputs), len(self.panels), tied, self.plane, in_order)
        self.tables: Tables[np.ndarray] = Tables(
            sizes=ints(sizes),
            panels=ints(self.panels),
            senders=np.concatenate(self._senders).astype(np.int32),
            live=live,
            outputs=outputs,
        )
        del self._senders, self._parameters, self._blocks

    def _groups(self) -> dict[_Group, Ints]:
        """The neurons of each generation and kind, with those of like senders side by side."""
        plan, groups = self.plan, dict[_Group, list[int]]()
        last = plan.generations[-1] + 1  # joint outputs wait for each other, and so come last
        together = {i: last + n for n, group in enumerate(plan.joint_groups) for i in group}
        for i in plan.computing:
            activation, generation = plan.activations[i], together.get(i, plan.generations[i])
            kind = Kind(activation, plan.roles[i] == "output")
            way = (plan.combinations[i], int(plan.fan_in[i])) if i in plan.folded else (SUM, 0)
            groups.setdefault(_Group(generation, kind, *way), []).append(i)
        first_senders = np.append(plan.connections.senders, 0)[plan.starts[:-1]]
        likeness = plan.fan_in * plan.size + first_senders
        return {
            key: ints(groups[key])[np.argsort(likeness[groups[key]], kind="stable")]
            for key in sorted(groups, key=lambda key: key.generation)
        }

    def _incoming(self, neurons: Ints) -> tuple[Ints, Ints, Ints]:
        """For each connection into these neurons: its place in the plan, its receiver's lane, and
        how many of that receiver's connections come before it."""
        counts = self.plan.fan_in[neurons]
        lane = np.repeat(np.arange(len(neurons)), counts)
        nth = np.arange(len(lane)) - (counts.cumsum() - counts)[lane]
        return self.plan.starts[neurons][lane] + nth, lane, nth

    def _senders_at(self, places: Ints) -> Ints:
        """Of these connections: positions, with DEEP added for those that are not inputs."""
        wired = self.plan.connections
        senders, back = wired.senders[places], len(PLANES) * self.plane * wired.delayed[places]
        positions: Ints = self.position[senders] - back + DEEP * (senders >= len(self.plan.inputs))
        return positions

    def _drafts(self, group: Ints) -> Iterator[_Draft]:
        """A vector at a time. Gathering a sender for each lane takes as long as four dense ones."""
        for start in range(0, len(group), self.lanes):
            neurons = group[start : start + self.lanes]
            places, _, nth = self._incoming(neurons)
            senders = np.unique(self._senders_at(places))
            is_dense = len(senders) <= 3 * (nth.max(initial=0) + 1)
            yield _Draft(neurons, senders if is_dense else None)

    def _merged(self, drafts: list[_Draft]) -> Iterator[_Draft]:
        """Neighbours with the same senders become one panel, which reads each signal just once."""
        start = 0
        while start < len(drafts):
            senders, alike = drafts[start].senders, 1
            for other in drafts[start + 1 : start + FORMS[0]]:
                if senders is None or other.senders is None:
                    break
                if not np.array_equal(senders, other.senders):
                    break
                alike += 1
            vectors = next(form for form in FORMS if form <= alike)
            neurons = [draft.neurons for draft in drafts[start : start + vectors]]
            yield _Draft(np.concatenate(neurons), senders)
            start += vectors

    def _add(self, draft: _Draft, group: _Group, kind_number: int) -> None:
        plan, (neurons, shared), kind = self.plan, draft, group.kind
        is_folded = group.combination is not SUM
        width = padded(len(neurons), self.lanes)
        places, lane, nth = self._incoming(neurons)
        if is_folded:
            places = np.concatenate([plan.places_by_age(i) for i in neurons.tolist()])
        positions = self._senders_at(places)
        is_deep = positions > DEEP // 2
        if shared is None:
            count, consecutive = int(nth.max()) + 1, False
            deep = int(nth[is_deep].min(initial=count))
            senders = self._padding(padded(count, UNROLLED) * width).reshape(-1, width)
            senders[nth, lane] = positions
            consecutive = is_folded and bool((positions == senders[nth, 0]).all())
        else:
            count, nth = len(shared), np.searchsorted(shared, positions)
            deep = int(np.searchsorted(shared, DEEP // 2))
            consecutive = deep == count or shared[-1] - shared[deep] == count - deep - 1
            senders = self._padding(padded(deep + padded(count - deep, self.lanes), UNROLLED))
            senders[:count] = shared
        parameters = np.full((1 + len(senders), width), NOBODY)
        parameters[0, : len(neurons)] = plan.biases.parameters[neurons]
        parameters[1 + nth, lane] = plan.connections.parameters[places]

        tied = plan.has_ties and bool((plan.use_counts[parameters[parameters >= 0]] > 1).any())
        weights = self._weight_count
        if tied:
            weights = self._blocks.setdefault((width, parameters.tobytes()), weights)

        at = fire_at = int(self.position[neurons[0]])
        fire_width = width
        if kind.activation.is_joint:
            fire_at, last = self._spans[int(neurons[0])]
            fire_width = at + width - fire_at if last < at + width else 0
        form = SPARSE if shared is None else width // self.lanes
        panel = Panel(
            form=FOLDED[group.combination] if is_folded else form,
            at=at,
            width=width,
            weights=weights,
            tied=int(tied or is_folded),
            repeats=int(weights < self._weight_count),
            run=0,
            senders=self._sender_count,
            fan_in=count,
            deep=deep,
            consecutive=int(consecutive),
            terms=self._next_term,
            kind=kind_number,
            is_output=int(kind.is_output),
            fire_at=fire_at,
            fire_width=fire_width,
        )
        self.panels.append(panel)
        self._next_term += group.fan_in * width * bool(group.combination.share.uses)
        self.gaps.append(shared is not None and len(places) < count * len(neurons))
        self._senders.append(senders.ravel())
        self._sender_count += senders.size
        self._starts.append(self._starts[-1] + parameters.size)
        if not panel.repeats:
            self._parameters.append(parameters.ravel())
            self._weight_count += parameters.size

    def _count_runs(self) -> None:
        runs = groupby(self.panels, lambda panel: (panel.weights, panel.form))
        self.panels = []
        for _, (first, *others) in runs:
            self.panels += [first._replace(run=1 + len(others)), *others]

    def _padding(self, count: int) -> Ints:
        """Senders that always emit 0. Were they all one, what is sent back would queue for it."""
        return self.plane - 1 - np.arange(count) % SPARE

    def starts(self) -> Ints:
        """How many weights are used before each panel, and lastly by them all."""
        return ints(self._starts)

    def shares(self, first: int, stop: int, count: int) -> list[int]:
        """Where to cut these panels into so many shares, with about as many weights each."""
        starts = self.starts()
        cuts = np.linspace(starts[first], starts[stop], count + 1)
        middles = (starts[:-1] + starts[1:]) / 2
        return [int(each) for each in np.searchsorted(middles, cuts)]

    def correcting_shares(self, count: int) -> list[int]:
        """As `shares`. Panels that repeat each other add to the same sums, so are never parted."""
        cuts = self.shares(0, len(self.panels), count)
        if count == 1 or not self.plan.has_ties:
            return cuts
        last_use = {panel.weights: n for n, panel in enumerate(self.panels)}
        reach = np.maximum.accumulate([last_use[panel.weights] for panel in self.panels])
        safe = np.append(0, 1 + np.flatnonzero(reach == np.arange(len(reach))))
        return [int(each) for each in safe[np.searchsorted(safe, cuts)]]

    def generation_spans(self) -> Iterator[tuple[int, int]]:
        """The first panel of each generation, and the one after its last."""
        return pairwise(np.flatnonzero(np.diff(self.generations, prepend=-1, append=-1)).tolist())
