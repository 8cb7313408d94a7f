"""The steps of backpropagation for one panel of neurons. The kernels are made of these."""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple

from neurosim.engines.compiled.code import Int, IntLike, Variable, do, either, loop, result_of, when
from neurosim.engines.compiled.elementary import ON_VECTORS
from neurosim.engines.compiled.formulas import Partial
from neurosim.engines.compiled.tables import (
    FOLDED,
    FORMS,
    PLANES,
    SPARSE,
    UNROLLED,
    A,
    N,
    Panel,
    Sizes,
    Style,
    Tables,
)
from neurosim.engines.compiled.vectors import Array, Vector, added, constant, totals, where
from neurosim.formulas.formula import Formula


class Call(NamedTuple, Generic[N]):
    """A compiled formula's address, and where its settings start."""

    address: N
    settings: N


class Calls(NamedTuple, Generic[A]):
    """For each kind of neuron: how it fires."""

    fire: A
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
        planes = (start + plane * n for n in range(len(PLANES)))
        self.y, self.net, self.slope, self.arriving, self.delta, self.t = planes


class Network:
    """A layout and its weights, as a kernel sees them."""

    def __init__(
        self, style: Style, tables: Tables[Array], calls: Calls[Array], weights: Array, rows: Array
    ) -> None:
        self.lanes = style.lanes
        self.tables = tables
        self.calls = calls
        self.weights = weights
        self.folded = {FOLDED[each]: each for each in style.combinations}
        self.sizes: Sizes[Int] = tables.sizes.record(Sizes)
        self.rows = rows.aligned()
        self.row_size = self.sizes.plane * len(PLANES)

    def row(self, n: IntLike) -> Row:
        return Row(self.rows + self.row_size * n, self.sizes.plane)

    def panel(self, n: Int) -> Panel[Int]:
        return self.tables.panels.record(Panel, n)

    def forms(self, panel: Panel[Int]) -> Iterator["Formed"]:
        """The body of a loop over this is written once for each form that a panel can have."""
        for form in (*FORMS, *self.folded):
            with when(panel.form == form):
                yield self.formed(panel, form)

    def formed(self, panel: Panel[Int], form: int) -> "Formed":
        if form in self.folded:
            return Folded(self, panel, form)
        return Formed(self, panel, form)

    # Forward

    def _copy(self, source: Array, target: Array, count: Int) -> None:
        """The last vector is filled up with zeros, and nothing past the source's end is read."""
        whole = count // self.lanes * self.lanes
        for i in loop(0, whole, self.lanes):
            target.store(i, source.load(i, self.lanes))
        with when(whole < count):
            target.store(whole, source.load_some(whole, count - whole, self.lanes))

    def take_inputs(self, row: Row, inputs: Array, pattern: Int) -> None:
        self._copy(inputs + pattern * self.sizes.inputs, row.y, self.sizes.inputs)

    def take_targets(self, row: Row, targets: Array, pattern: Int) -> None:
        given = targets + pattern * self.sizes.outputs
        positions = self.tables.outputs
        for in_order in either(self.sizes.in_order != 0):
            if in_order:
                self._copy(given, row.t + positions[0], self.sizes.outputs)
            else:
                for k in loop(0, self.sizes.outputs):
                    row.t.store(positions[k], given.load(k))

    def give_outputs(self, row: Row, outputs: Array, pattern: Int) -> None:
        answers = outputs + pattern * self.sizes.outputs
        for k in loop(0, self.sizes.outputs):
            answers.store(k, row.y.load(self.tables.outputs[k]))

    def fire(self, panel: Panel[Int], row: Row, first_nets: Vector) -> None:
        """y = f(net), and what else `calls.py` says."""
        call_fire(
            self.calls,
            panel.kind,
            first=row.start + panel.fire_at,
            plane=self.sizes.plane,
            count=panel.fire_width,
            live=self.tables.live + panel.fire_at,
            nets=first_nets,
        )

    # Backward

    def squared_misses(self, panel: Panel[Int], row: Row) -> Iterator[Vector]:
        with when(panel.is_output != 0):
            for at in loop(panel.at, panel.at + panel.width, self.lanes):
                t = row.t.load(at, self.lanes)
                miss = where(t == t, t - row.y.load(at, self.lanes), 0.0)  # a NaN is no target
                yield (miss * miss).only(self.tables.live.load(at, self.lanes))


def call_fire(
    calls: Calls[Array], kind: Int, first: Array, plane: Int, count: Int, live: Array, nets: Vector
) -> None:
    """Call a compiled `map_over_neurons`."""
    call: Call[Int] = calls.fire.record(Call, kind)
    function = result_of(f"inttoptr {call.address} to ptr")
    settings = calls.settings + call.settings
    do(f"call void {function}({first}, {plane}, {count}, {live}, {settings}, {nets})")


class Formed:
    """A panel whose form is known while the kernel is written."""

    def __init__(self, network: Network, panel: Panel[Int], form: int) -> None:
        self.network = network
        self.panel = panel
        self.lanes = network.lanes
        self.form = form
        self.is_sparse = form <= SPARSE
        self.width = self.lanes if self.is_sparse else form * self.lanes
        self.offsets = range(0, self.width, self.lanes)  # of its vectors
        # How many rows, or senders, a tile takes. Wide vectors come with twice as many registers.
        self.tile_size = 1 if self.is_sparse else min(UNROLLED, 2 * self.lanes // len(self.offsets))
        self.senders = network.tables.senders + panel.senders

    def bias(self, offset: int) -> Int:
        """The place of a vector of biases among the packed weights."""
        return self.panel.weights + offset

    def weight(self, sender: Int, offset: int) -> Int:
        """The same for a vector of the weights from the nth sender."""
        return self.panel.weights + sender * self.width + (self.width + offset)

    def load(self, place: Int) -> Vector:
        return self.network.weights.load(place, self.lanes)

    def biases(self) -> list[Vector]:
        return [self.load(self.bias(offset)) for offset in self.offsets]

    def weights(self, sender: Int) -> list[Vector]:
        return [self.load(self.weight(sender, offset)) for offset in self.offsets]

    def sum_up(
        self, row: Row, biases: list[Vector], terms: Callable[[Int], tuple[Vector, list[Vector]]]
    ) -> Vector:
        """Store a row's net inputs, and return their first vector. `terms` gives each sender's
        signal and weights. There are several sums side by side, so that no addition waits."""
        at_once = 1 if self.is_sparse else min(UNROLLED, self.lanes // len(self.offsets))
        sums = [[Variable(bias) for bias in biases]]
        for _ in range(at_once - 1):
            sums.append([Variable(constant(-0.0, self.lanes)) for _ in self.offsets])
        for first in loop(0, self.panel.fan_in, at_once):
            for n in range(at_once):
                x, weights = terms(first + n)
                for total, w in zip(sums[n], weights, strict=True):
                    total.value += w * x
        nets = [added([each[v].value for each in sums]) for v in range(len(self.offsets))]
        for offset, net in zip(self.offsets, nets, strict=True):
            row.net.store(self.panel.at + offset, net)
        return nets[0]

    def net_inputs(self, row: Row) -> Vector:
        def terms(sender: Int) -> tuple[Vector, list[Vector]]:
            return self.signal(row.y, sender), self.weights(sender)

        return self.sum_up(row, self.biases(), terms)

    def signal(self, y: Array, sender: Int) -> Vector:
        """What the nth sender emitted, for each lane."""
        if self.is_sparse:
            return y.gather(self.senders + sender * self.lanes, self.lanes)
        return y.load(self.senders[sender]).spread(self.lanes)

    def influence(self, row: Row, sender: Int) -> Vector:
        """d(net)/dw, for the weights from the nth sender."""
        return self.signal(row.y, sender)

    def of_neurons(self, plane: Array) -> list[Vector]:
        return [plane.load(self.panel.at + offset, self.lanes) for offset in self.offsets]

    def receivers(self, rule: Partial, row: Row, deltas: list[Vector]) -> list[Partial]:
        """For each vector of neurons, a rule's formula once their own numbers are known."""
        numbers = zip(self.of_neurons(row.y), self.of_neurons(row.t), deltas, strict=True)
        return [rule.given(y=y, t=t, delta=delta) for y, t, delta in numbers]

    def tiles(self) -> Iterator[Int]:
        """The senders that need a delta, as many at a time as `send_back` takes."""
        return loop(self.panel.deep, self.panel.fan_in, 1 if self.is_sparse else self.lanes)

    def send_back(self, row: Row, first: Int, deltas: list[Vector]) -> None:
        """Add weight * delta to what has arrived at each sender of a tile."""
        if self.is_sparse:
            shares = self.load(self.weight(first, 0)) * deltas[0]
            row.arriving.scatter_add(self.senders + first * self.lanes, shares)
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
                row.arriving.add(self.senders[first], shares)
            else:
                row.arriving.scatter_add(self.senders + first, shares)

    def deltas(self, row: Row) -> list[Vector]:
        """delta = what has arrived * f'(net), and for an output its own delta too."""
        planes = map(self.of_neurons, (row.delta, row.arriving, row.slope))
        return [own + arriving * slope for own, arriving, slope in zip(*planes, strict=True)]

    def keep_deltas(self, row: Row) -> None:
        for offset, delta in zip(self.offsets, self.deltas(row), strict=True):
            row.delta.store(self.panel.at + offset, delta)


class Folded(Formed):
    """Its neurons do not simply sum. A row keeps their terms in its `net` plane, and each term's
    share in its `slope` plane, if the shares differ."""

    def __init__(self, network: Network, panel: Panel[Int], form: int) -> None:
        super().__init__(network, panel, form)
        self.combination = network.folded[form]
        self.join = ON_VECTORS[self.combination.join]
        self.keeps_terms = bool(self.combination.share.uses)

    def _value(self, formula: Formula, **arguments: Vector) -> Vector:
        start = Partial.start(formula.shape, self.network.calls.settings)  # though it has none
        return start.given(**arguments).results(self.lanes)[0]

    def _of_a_connection(self, formula: Formula, row: Row, sender: Int) -> Vector:
        return self._value(formula, w=self.weights(sender)[0], x=self.signal(row.y, sender))

    def _term_at(self, sender: Int) -> Int:
        return self.panel.terms + sender * self.lanes

    def _neutral(self) -> Variable[Vector]:
        return Variable(constant(self.combination.neutral, self.lanes))

    def signal(self, y: Array, sender: Int) -> Vector:
        x = Variable(constant(0.0, self.lanes))
        for alike in either(self.panel.consecutive != 0):
            if alike:
                x.value = y.load(self.senders[sender * self.lanes]).spread(self.lanes)
            else:
                x.value = super().signal(y, sender)
        return x.value

    def net_inputs(self, row: Row) -> Vector:
        joined = self._neutral()
        for sender in loop(0, self.panel.fan_in):
            term = self._of_a_connection(self.combination.term, row, sender)
            if self.keeps_terms:
                row.net.store(self._term_at(sender), term)
            joined.value = self.join(joined.value, term)
        nets: Vector = self.biases()[0] + joined.value
        row.net.store(self.panel.at, nets)
        return nets

    def deltas(self, row: Row) -> list[Vector]:
        """Whoever needs these needs the shares next."""
        if self.keeps_terms:
            self._keep_shares(row)
        return super().deltas(row)

    def _keep_shares(self, row: Row) -> None:
        """A pass forward leaves the join of the terms before each, where its share is to go. A
        pass backward joins those after it."""
        before, after = self._neutral(), self._neutral()
        for sender in loop(0, self.panel.fan_in):
            at = self._term_at(sender)
            row.slope.store(at, before.value)
            before.value = self.join(before.value, row.net.load(at, self.lanes))
        for n in loop(0, self.panel.fan_in):
            at = self._term_at(self.panel.fan_in - 1 - n)
            term = row.net.load(at, self.lanes)
            earlier = row.slope.load(at, self.lanes)
            share = self._value(
                self.combination.share, before=earlier, term=term, after=after.value
            )
            row.slope.store(at, share)
            after.value = self.join(after.value, term)

    def _slope(self, of_term: Formula, row: Row, sender: Int) -> Vector:
        if self.keeps_terms:
            share = row.slope.load(self._term_at(sender), self.lanes)
        else:
            share = self._value(self.combination.share)
        return share * self._of_a_connection(of_term, row, sender)

    def influence(self, row: Row, sender: Int) -> Vector:
        return self._slope(self.combination.by_weight, row, sender)

    def send_back(self, row: Row, first: Int, deltas: list[Vector]) -> None:
        shares = self._slope(self.combination.by_signal, row, first) * deltas[0]
        row.arriving.scatter_add(self.senders + first * self.lanes, shares)


class Learner:
    """Changes a vector of weights by a rule, whose results are the change and the new memories."""

    def __init__(self, lanes: int, packed: Packed[Array], size: Int, memories: int) -> None:
        self.lanes = lanes
        self.packed = packed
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
