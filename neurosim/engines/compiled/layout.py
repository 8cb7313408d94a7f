"""Lays a network out for vectors, with a neuron to each lane. `tables` explains the words."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Ints, ints
from neurosim.engines.compiled.tables import (
    ALL_BITS,
    FOLDED,
    FORMS,
    NOBODY,
    PLANES,
    SPARSE,
    UNROLLED,
    Panel,
    Sizes,
    Tables,
    style_of,
)
from neurosim.engines.compiled.vectors import CACHE_LINE
from neurosim.formulas.activation import Activation
from neurosim.formulas.combinations import SUM, Combination
from neurosim.model.plan import Plan

SPARE = 32  # positions at the end of a plane, whose outputs are always 0
DEEP = 2**32  # it sorts the senders that need a delta last, and is lost as they become int32
GATHERED_SENDERS = 3  # reading so many senders for all lanes is quicker than gathering one for each


class Kind(NamedTuple):
    activation: Activation
    is_output: bool


class _Group(NamedTuple):
    generation: int
    kind: Kind
    combination: Combination
    fan_in: int  # unless they sum

    @property
    def kept_terms(self) -> int:
        """How many of each neuron's terms have positions of their own."""
        return self.fan_in if self.combination.share.uses else 0


class _Draft(NamedTuple):
    neurons: Ints  # by lane
    senders: Ints | None  # their positions, if it is dense


class _Senders(NamedTuple):
    """A panel's senders. The last three are as in `Panel`."""

    listed: Ints  # their positions, with padding
    nth: Ints  # for each connection, which of them it comes from
    fan_in: int
    deep: int
    consecutive: bool


def padded(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


class Layout:
    """`parameters` gives the parameter of each packed weight, and `places` one place of each
    parameter. Tied weights have several."""

    def __init__(self, plan: Plan, lanes: int) -> None:
        self.plan = plan
        self.lanes = lanes
        self.style = style_of(plan, lanes)
        groups = self._groups()
        self.kinds = list(dict.fromkeys(group.kind for group in groups))
        self._give_positions(groups)

        self.panels: list[Panel[int]] = []
        self.generations: list[int] = []  # by panel
        self.gaps: list[bool] = []  # by panel: whether it is dense, but lacks some connections
        self._senders = [ints([])]
        self._sender_count = 0
        self._parameters = [ints([])]
        self._weight_count = 0
        self._blocks: dict[tuple[int, bytes], int] = {}  # where each tied panel's weights start
        self._starts = [0]
        kind_numbers = {kind: n for n, kind in enumerate(self.kinds)}
        for group, neurons in groups.items():
            for draft in self._drafts(group, neurons):
                self._add(draft, group, kind_numbers[group.kind])
        self._count_runs()

        self.parameters = np.concatenate(self._parameters)
        used = np.flatnonzero(self.parameters != NOBODY)
        self.places = np.zeros(plan.parameter_count, np.int64)
        self.places[self.parameters[used]] = used
        self.tables = self._tables()
        del self._senders, self._parameters, self._blocks

    def _groups(self) -> dict[_Group, Ints]:
        """The neurons of each generation and kind, with those of like senders side by side."""
        plan = self.plan
        last = plan.generations[-1] + 1  # joint outputs wait for each other, and so come last
        together = {i: last + n for n, group in enumerate(plan.joint_groups) for i in group}
        groups: dict[_Group, list[int]] = {}
        for i in plan.computing:
            generation = together.get(i, plan.generations[i])
            kind = Kind(plan.activations[i], is_output=plan.roles[i] == "output")
            if i in plan.folded:
                group = _Group(generation, kind, plan.combinations[i], int(plan.fan_in[i]))
            else:
                group = _Group(generation, kind, SUM, fan_in=0)
            groups.setdefault(group, []).append(i)
        first_senders = np.append(plan.connections.senders, 0)[plan.starts[:-1]]
        likeness = plan.fan_in * plan.size + first_senders
        return {
            group: ints(groups[group])[np.argsort(likeness[groups[group]], kind="stable")]
            for group in sorted(groups, key=lambda group: group.generation)
        }

    def _give_positions(self, groups: dict[_Group, Ints]) -> None:
        """The inputs come first, then each group from the start of a vector, then the terms."""
        self.position = np.arange(self.plan.size)
        self.first_computing = padded(len(self.plan.inputs), self.lanes)
        stop = self.first_computing
        for neurons in groups.values():
            self.position[neurons] = stop + np.arange(len(neurons))
            stop += padded(len(neurons), self.lanes)
        self._next_term = stop
        for group, neurons in groups.items():
            stop += group.kept_terms * padded(len(neurons), self.lanes)
        # An odd number of cache lines keeps the planes from competing for the same ones.
        self.plane = padded(stop + SPARE, 2 * CACHE_LINE) + CACHE_LINE

        self._spans: dict[int, tuple[int, int]] = {}  # the first and last of outputs that are joint
        for outputs in self.plan.joint_groups:
            ends = int(self.position[outputs].min()), int(self.position[outputs].max())
            self._spans |= dict.fromkeys(outputs, ends)

    def _incoming(self, neurons: Ints) -> tuple[Ints, Ints, Ints]:
        """For each connection into these neurons: its place in the plan, its receiver's lane, and
        how many of that receiver's connections come before it."""
        counts = self.plan.fan_in[neurons]
        lane = np.repeat(np.arange(len(neurons)), counts)
        nth = np.arange(len(lane)) - (counts.cumsum() - counts)[lane]
        return self.plan.starts[neurons][lane] + nth, lane, nth

    def _senders_at(self, places: Ints) -> Ints:
        """Of these connections: positions, with DEEP added for those that are not inputs."""
        senders = self.plan.connections.senders[places]
        positions: Ints = self.position[senders]
        positions[self.plan.connections.delayed[places]] -= len(PLANES) * self.plane
        positions[senders >= len(self.plan.inputs)] += DEEP
        return positions

    def _drafts(self, group: _Group, neurons: Ints) -> Iterable[_Draft]:
        """The panels that a group is cut into."""
        vectors = [neurons[n : n + self.lanes] for n in range(0, len(neurons), self.lanes)]
        if group.combination is not SUM:
            return [_Draft(vector, senders=None) for vector in vectors]
        return self._merged([self._dense_or_sparse(vector) for vector in vectors])

    def _dense_or_sparse(self, neurons: Ints) -> _Draft:
        places, _, nth = self._incoming(neurons)
        senders = np.unique(self._senders_at(places))
        is_dense = len(senders) <= GATHERED_SENDERS * (nth.max(initial=0) + 1)
        return _Draft(neurons, senders if is_dense else None)

    def _merged(self, drafts: list[_Draft]) -> Iterator[_Draft]:
        """Neighbours with the same senders become one panel, which reads each signal just once."""
        start = 0
        while start < len(drafts):
            senders = drafts[start].senders
            alike = 1
            for other in drafts[start + 1 : start + max(FORMS)]:
                if senders is None or other.senders is None:
                    break
                if not np.array_equal(senders, other.senders):
                    break
                alike += 1
            vectors = max(form for form in FORMS if form <= alike)
            neurons = [draft.neurons for draft in drafts[start : start + vectors]]
            yield _Draft(np.concatenate(neurons), senders)
            start += vectors

    def _add(self, draft: _Draft, group: _Group, kind_number: int) -> None:
        plan = self.plan
        neurons = draft.neurons
        is_folded = group.combination is not SUM
        width = padded(len(neurons), self.lanes)
        places, lane, nth = self._incoming(neurons)
        if is_folded:
            places = np.concatenate([plan.places_by_age(i) for i in neurons.tolist()])
        positions = self._senders_at(places)
        if draft.senders is None:
            form = FOLDED[group.combination] if is_folded else SPARSE
            senders = self._for_each_lane(positions, lane, nth, is_folded)
        else:
            form = width // self.lanes
            senders = self._for_all_lanes(positions, draft.senders)

        parameters = np.full((1 + len(senders.listed), width), NOBODY)
        parameters[0, : len(neurons)] = plan.biases.parameters[neurons]
        parameters[1 + senders.nth, lane] = plan.connections.parameters[places]
        is_tied = self._has_ties(parameters)
        weights = self._weight_count
        if is_tied:
            weights = self._blocks.setdefault((width, parameters.tobytes()), weights)

        at = int(self.position[neurons[0]])
        fire_at, fire_width = self._firing(int(neurons[0]), at, width)
        panel = Panel(
            form=form,
            at=at,
            width=width,
            weights=weights,
            tied=int(is_tied or is_folded),
            repeats=int(weights < self._weight_count),
            run=0,
            senders=self._sender_count,
            fan_in=senders.fan_in,
            deep=senders.deep,
            consecutive=int(senders.consecutive),
            terms=self._next_term,
            kind=kind_number,
            is_output=int(group.kind.is_output),
            fire_at=fire_at,
            fire_width=fire_width,
        )
        self.panels.append(panel)
        self.generations.append(group.generation)
        self.gaps.append(draft.senders is not None and len(places) < panel.fan_in * len(neurons))
        self._next_term += group.kept_terms * width
        self._senders.append(senders.listed.ravel())
        self._sender_count += senders.listed.size
        self._starts.append(self._starts[-1] + parameters.size)
        if not panel.repeats:
            self._parameters.append(parameters.ravel())
            self._weight_count += parameters.size

    def _for_each_lane(self, positions: Ints, lane: Ints, nth: Ints, is_folded: bool) -> _Senders:
        """The senders of a sparse panel."""
        count = int(nth.max()) + 1
        listed = self._padding(padded(count, UNROLLED) * self.lanes).reshape(-1, self.lanes)
        listed[nth, lane] = positions
        deep = int(nth[positions > DEEP // 2].min(initial=count))
        lanes_are_alike = is_folded and bool((positions == listed[nth, 0]).all())
        return _Senders(listed, nth, fan_in=count, deep=deep, consecutive=lanes_are_alike)

    def _for_all_lanes(self, positions: Ints, shared: Ints) -> _Senders:
        """The senders of a dense panel. Those that need a delta fill whole vectors."""
        count = len(shared)
        deep = int(np.searchsorted(shared, DEEP // 2))
        listed = self._padding(padded(deep + padded(count - deep, self.lanes), UNROLLED))
        listed[:count] = shared
        consecutive = deep == count or shared[-1] - shared[deep] == count - deep - 1
        nth = np.searchsorted(shared, positions)
        return _Senders(listed, nth, fan_in=count, deep=deep, consecutive=consecutive)

    def _padding(self, count: int) -> Ints:
        """Senders that always emit 0. Were they all one, what is sent back would queue for it."""
        return self.plane - 1 - np.arange(count) % SPARE

    def _has_ties(self, parameters: Ints) -> bool:
        if not self.plan.has_ties:
            return False
        return bool((self.plan.use_counts[parameters[parameters != NOBODY]] > 1).any())

    def _firing(self, neuron: int, at: int, width: int) -> tuple[int, int]:
        """A panel's `fire_at` and `fire_width`, from one of its neurons."""
        if neuron not in self._spans:
            return at, width
        first, last = self._spans[neuron]
        is_last_panel = last < at + width
        return first, (at + width - first if is_last_panel else 0)

    def _count_runs(self) -> None:
        runs = groupby(self.panels, lambda panel: (panel.weights, panel.form))
        self.panels = []
        for _, (first, *others) in runs:
            self.panels += [first._replace(run=1 + len(others)), *others]

    def _tables(self) -> Tables[np.ndarray]:
        live = np.zeros((2, self.plane))
        live[0, self.position] = ALL_BITS
        for group in self.plan.joint_groups:
            live[1, self.position[group]] = np.arange(len(group))
        outputs = self.position[self.plan.outputs]
        sizes = Sizes(
            inputs=len(self.plan.inputs),
            outputs=len(outputs),
            panels=len(self.panels),
            tied=sum(panel.tied for panel in self.panels),
            plane=self.plane,
            in_order=int((np.diff(outputs) == 1).all()),
        )
        return Tables(
            sizes=ints(sizes),
            panels=ints(self.panels),
            senders=np.concatenate(self._senders).astype(np.int32),
            live=live,
            outputs=outputs,
        )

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
        edges = np.flatnonzero(np.diff(self.generations, prepend=-1, append=-1))
        return pairwise(edges.tolist())
