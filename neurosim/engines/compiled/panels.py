"""The steps of backpropagation for one panel of neurons. The kernels are made of these."""

from collections.abc import Iterator
from typing import Generic, NamedTuple

from neurosim.engines.compiled.code import Int, IntLike, do, either, loop, result_of, when
from neurosim.engines.compiled.formulas import Partial
from neurosim.engines.compiled.layout import FORMS, PLANES, SPARSE, A, N, Panel, Sizes, Tables
from neurosim.engines.compiled.vectors import Array, Vector, totals


class Call(NamedTuple, Generic[N]):
    """A compiled formula's address, and where its settings start."""

    address: N
    settings: N


class Calls(NamedTuple, Generic[A]):
    """For each kind of neuron: how it fires and, for an output, how it finds its delta."""

    fire: A
    find_delta: A
    settings: A


class Packed(NamedTuple, Generic[A]):
    """The numbers of a network, in its layout's order."""

    weights: A  # and after them as many again for each of the rule's memories
    free: A  # all bits set where a weight may change
    masked: A  # by panel: whether `free` is needed


class Row:
    """One pattern's planes."""

    def __init__(self, start: Array, plane: Int) -> None:
        self.start = start
        self.y, self.net, self.slope, self.delta, self.t = (start + plane * n for n in range(5))


class Network:
    """A layout and its weights, as a kernel sees them."""

    def __init__(
        self, lanes: int, tables: Tables[Array], calls: Calls[Array], weights: Array, rows: Array
    ) -> None:
        self.lanes, self.tables, self.calls, self.weights = lanes, tables, calls, weights
        self.sizes: Sizes[Int] = tables.sizes.record(Sizes)
        self.rows = rows.aligned()
        self.row_size = self.sizes.plane * len(PLANES)

    def row(self, n: IntLike) -> Row:
        return Row(self.rows + self.row_size * n, self.sizes.plane)

    def panel(self, n: Int) -> Panel[Int]:
        return self.tables.panels.record(Panel, n)

    def forms(self, panel: Panel[Int]) -> Iterator["Formed"]:
        """The body of a loop over this is written once for each form that a panel can have."""
        for form in FORMS:
            with when(panel.form == form):
                yield Formed(self, panel, form)

    # Forward

    def take_inputs(self, row: Row, inputs: Array, pattern: Int) -> None:
        count, lanes = self.sizes.inputs, self.lanes
        given, whole = inputs + pattern * count, count // lanes * lanes
        for i in loop(0, whole, lanes):
            row.y.store(i, given.load(i, lanes))
        for i in loop(whole, count):
            row.y.store(i, given.load(i))

    def take_targets(self, row: Row, targets: Array, pattern: Int) -> None:
        given = targets + pattern * self.sizes.outputs
        for k in loop(0, self.sizes.outputs):
            row.t.store(self.tables.outputs[k], given.load(k))

    def fire(self, panel: Panel[Int], row: Row) -> None:
        """y = f(net). For learning, the slope is kept, and the arriving deltas start from 0."""
        self._call(self.calls.fire, panel, row)

    def _call(self, table: Array, panel: Panel[Int], row: Row) -> None:
        at, live = panel.fire_at, self.tables.live
        call_mapped(
            self.calls,
            table,
            panel.kind,
            row.start + at,
            self.sizes.plane,
            panel.fire_width,
            live + at,
        )

    # Backward

    def find_deltas(self, panel: Panel[Int], row: Row) -> None:
        """delta = arriving * f'(net), and for an output its own delta too."""
        for is_output in either(panel.is_output != 0):
            if is_output:
                self._call(self.calls.find_delta, panel, row)
            else:
                for at in loop(panel.at, panel.at + panel.width, self.lanes):
                    arriving = row.delta.load(at, self.lanes)
                    row.delta.store(at, arriving * row.slope.load(at, self.lanes))

    def squared_misses(self, panel: Panel[Int], row: Row) -> Iterator[Vector]:
        with when(panel.is_output != 0):
            for at in loop(panel.at, panel.at + panel.width, self.lanes):
                miss = row.t.load(at, self.lanes) - row.y.load(at, self.lanes)
                yield miss * miss


def call_mapped(
    calls: Calls[Array], table: Array, kind: Int, first: Array, plane: Int, count: Int, live: Array
) -> None:
    """Call a compiled `map_over_neurons`."""
    call: Call[Int] = table.record(Call, kind)
    function = result_of(f"inttoptr {call.address} to ptr")
    do(f"call void {function}({first}, {plane}, {count}, {live}, {calls.settings + call.settings})")


class Formed:
    """A panel whose form is known while the kernel is written."""

    def __init__(self, network: Network, panel: Panel[Int], form: int) -> None:
        self.network, self.panel, self.lanes = network, panel, network.lanes
        self.is_sparse = form == SPARSE
        self.width = max(form, 1) * self.lanes
        self.offsets = range(0, self.width, self.lanes)  # of its vectors
        self.senders = network.tables.senders + panel.senders

    def bias(self, offset: int) -> Int:
        """The place of a vector of biases among the packed weights."""
        return self.panel.weights + offset

    def weight(self, sender: Int, offset: int) -> Int:
        """The same for a vector of the weights from the nth sender."""
        return self.panel.weights + sender * self.width + (self.width + offset)

    def load(self, place: Int) -> Vector:
        return self.network.weights.load(place, self.lanes)

    def signal(self, y: Array, sender: Int) -> Vector:
        """What the nth sender emitted, for each lane."""
        if self.is_sparse:
            return y.gather(self.senders + sender * self.lanes, self.lanes)
        return y.load(self.senders[sender]).spread(self.lanes)

    def of_neurons(self, plane: Array, offset: int) -> Vector:
        return plane.load(self.panel.at + offset, self.lanes)

    def receivers(self, rule: Partial, row: Row) -> list[Partial]:
        """For each vector of neurons, a rule's formula once their own numbers are known."""
        planes = {"y": row.y, "t": row.t, "delta": row.delta}
        return [
            rule.given(**{name: self.of_neurons(plane, offset) for name, plane in planes.items()})
            for offset in self.offsets
        ]

    def tiles(self) -> Iterator[Int]:
        """The senders that need a delta, as many at a time as `send_back` takes."""
        return loop(self.panel.deep, self.panel.count, 1 if self.is_sparse else self.lanes)

    def send_back(self, row: Row, first: Int, deltas: list[Vector]) -> None:
        """Add weight * delta to what has arrived at each sender of a tile."""
        if self.is_sparse:
            shares = self.load(self.weight(first, 0)) * deltas[0]
            row.delta.scatter_add(self.senders + first * self.lanes, shares)
            return
        by_sender = []
        for n in range(self.lanes):
            share = self.load(self.weight(first + n, 0)) * deltas[0]
            for offset, delta in zip(self.offsets[1:], deltas[1:], strict=True):
                share += self.load(self.weight(first + n, offset)) * delta
            by_sender.append(share)
        shares = totals(by_sender)
        for consecutive in either(self.panel.consecutive != 0):
            if consecutive:
                row.delta.add(self.senders[first], shares)
            else:
                row.delta.scatter_add(self.senders + first, shares)

    def deltas(self, row: Row) -> list[Vector]:
        return [self.of_neurons(row.delta, offset) for offset in self.offsets]


class Learner:
    """Changes a vector of weights by a rule, whose results are the change and the new memories."""

    def __init__(self, lanes: int, packed: Packed[Array], size: Int, memories: int) -> None:
        self.lanes, self.packed = lanes, packed
        self.memories = [packed.weights + size * (n + 1) for n in range(memories)]

    def learn(self, rule: Partial, place: Int, masked: bool, **given: Vector) -> Vector:
        """Returns the new weights."""
        weights = self.packed.weights.load(place, self.lanes)
        for n, memory in enumerate(self.memories):
            given[f"memory{n}"] = memory.load(place, self.lanes)
        results = rule.given(w=weights, **given).results(self.lanes)
        if masked:
            free = self.packed.free.load(place, self.lanes)
            results = [result.only(free) for result in results]
        change, *remembered = results
        for memory, value in zip(self.memories, remembered, strict=True):
            memory.store(place, value)
        weights += change
        self.packed.weights.store(place, weights)
        return weights
