"""What a diagram has room for: its columns, their neurons, and the dots between them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import cast

import numpy as np

from neurosim.arrays import Bools
from neurosim.drawing import text
from neurosim.drawing.chain import links_along
from neurosim.drawing.options import Options
from neurosim.errors import NotFoundError, TooLargeError
from neurosim.model.plan import Key, Link, Part, Plan
from neurosim.symbols import timeless
from neurosim.training.step import Step

# Past these, a layer, the depth or time is elided:
MOST_NEURONS = 10
MOST_NEURONS_IN_A_STEP = 4
MOST_LAYERS = 12
MOST_STEPS = 7

MOST_LOOPS = 3  # neurons that all hear each other, before they share one loop
MOST_ARCS = 24  # delayed connections within a layer, before they do
LEGIBLE = 40  # connections that are labelled by default
MAX_LABELS, MAX_EDGES, MAX_NODES = 2_000, 150_000, 10_000
DOTS, UNIT = -1, -2  # rows that are not neurons: a gap, and a bias's constant 1


@dataclass
class Column:
    rows: list[int]  # neurons, DOTS and UNIT
    neurons: list[int]  # all that the column stands for, shown or not
    activations: list[str]  # the distinct ones
    layers: int = 1  # how many layers it stands for
    bands: list[int] = field(default_factory=list)  # if it is unrolled, each row's place in time
    loop: str = ""  # what its one loop stands for, if it has that for all its own delays

    @property
    def shown(self) -> list[int]:
        return [row for row in self.rows if row not in (DOTS, UNIT)]


@dataclass
class Selection:
    columns: list[Column]
    links: list[Link]  # the connections shown, and the biases shown as connections
    highlighted: set[Link]  # a neuron is highlighted with its bias
    labels: str | None
    dropped: set[int]
    chain: list[Link]
    steps: list[int]  # if it is unrolled: the step in each band, or DOTS

    @property
    def neurons(self) -> list[int]:
        """Those that are shown."""
        return [i for column in self.columns for i in column.shown]


def elided(count: int, most: float, keep: Iterable[int] = (), ends: int = 5) -> list[int]:
    """Of `count` places: the first three, the last two and those to keep, with DOTS for gaps.
    `ends` is another number for those five."""
    if count <= most:
        return list(range(count))
    shown: list[int] = []
    for place in sorted({*range(ends - ends // 2), *range(count - ends // 2, count), *keep}):
        gap = place - shown[-1] - 1 if shown else 0
        if gap > 1:
            shown.append(DOTS)
        elif gap == 1:  # dots would take as much room
            shown.append(place - 1)
        shown.append(place)
    return shown


def links_of(plan: Plan, parts: Part | Iterable[Part]) -> set[Link]:
    """The links of one neuron or connection, or of several."""
    if isinstance(parts, str) or not isinstance(parts, Iterable):
        return {plan.link(parts)}
    if isinstance(parts, tuple) and len(parts) == 2:
        try:
            return {plan.link(cast(Part, parts))}
        except NotFoundError:
            pass  # two parts, then
    return {plan.link(part) for part in parts}


def _timeless_key(plan: Plan, link: Link) -> Key:
    receiver = timeless(plan, link.receiver)
    return receiver if link.is_bias else (timeless(plan, link.sender), receiver)


def links_in_step(step: Step, parts: Part | Iterable[Part]) -> set[Link]:
    """With every use of a tied weight. After a step through time, a part of the network itself
    stands for all its copies."""
    plan = step.before.plan
    try:
        links = links_of(plan, parts)
    except NotFoundError:
        own = {step.own_plan.key(link) for link in links_of(step.own_plan, parts)}
        return {link for link in plan.links if _timeless_key(plan, link) in own}
    tied = (plan.uses(link.parameter) for link in links if plan.has_ties and not link.is_bias)
    return links.union(*tied)


def neurons_at(links: Iterable[Link]) -> set[int]:
    """The neurons at the ends of these links."""
    return {link.receiver for link in links} | {link.sender for link in links if not link.is_bias}


def _by_step(plan: Plan, layer: list[int]) -> dict[int | None, list[int]]:
    parts: dict[int | None, list[int]] = {}
    for i in layer:
        parts.setdefault(plan.steps[i] if plan.is_unrolled else None, []).append(i)
    return parts


def _rooms(sizes: Iterable[int]) -> dict[int, int]:
    """For each size of layer, the neurons to show if it is shortened. A larger layer stays the
    taller, so that a bottleneck shows."""
    ranked = sorted(size for size in set(sizes) if size > 4)
    if len(ranked) < 2:
        return dict.fromkeys(ranked, 5)
    most = min(9, 2 + 2 * len(ranked))
    return {size: round(4 + (most - 4) * n / (len(ranked) - 1)) for n, size in enumerate(ranked)}


def _some(neurons: list[int], rooms: dict[int, int], keep: set[int], repeated: bool) -> list[int]:
    """The rows for these neurons. Where they are repeated for each step, there is less room."""
    kept = [place for place, i in enumerate(neurons) if i in keep]
    if rooms and repeated and len(neurons) > 3 and not kept:
        return [neurons[0], DOTS, neurons[-1]]
    room = rooms.get(len(neurons), len(neurons))
    places = elided(len(neurons), room + 1, kept, room)
    return [DOTS if place == DOTS else neurons[place] for place in places]


def _gather_loops(plan: Plan, columns: list[Column]) -> Bools:
    """Mark the columns that get one loop. Returns which connections those loops stand for."""
    wired = plan.connections
    gathered = np.zeros(len(wired), bool)
    for column in columns:
        layer = column.neurons
        own = wired.delayed & np.isin(wired.senders, layer) & np.isin(wired.receivers, layer)
        is_full = len(layer) > MOST_LOOPS and own.sum() == len(layer) ** 2
        if column.layers == 1 and (is_full or own.sum() > MOST_ARCS):
            column.loop = "each to each" if is_full else f"{own.sum():,} connections"
            gathered |= own
    return gathered


def select(plan: Plan, options: Options) -> Selection:
    chain = links_along(plan, options.chain_neurons(plan))
    highlighted = links_of(plan, options.highlight) | set(chain)
    highlighted |= {plan.biases[i] for i in neurons_at(chain)}
    dropped = options.dropped_neurons(plan)
    keep = neurons_at(highlighted) | set(options.places(plan))
    wants_labels = options.labels not in ("auto", None) and len(plan.connections) <= MAX_LABELS // 2
    elide = not wants_labels if options.elide is None else options.elide

    steps = _steps(plan, keep, elide)
    columns = _columns(plan, steps, keep, elide)
    shown = [i for column in columns for i in column.shown]
    drawn = _are_between(plan, set(shown) - dropped)
    if elide and plan.is_recurrent:
        is_highlighted = np.array([link in highlighted for link in plan.connections])
        drawn &= ~_gather_loops(plan, columns) | is_highlighted
    between = plan.connections[drawn]
    is_legible = len(between) <= LEGIBLE and len(shown) == plan.size
    labels = _labels(plan, options, is_legible)
    biases = []
    if options.biases == "units":
        biases = [plan.biases[i] for i in _add_units(plan, columns) if i not in dropped]
    _check_size(len(shown), len(between) + len(biases), labels)
    return Selection(
        columns=columns,
        links=[*between, *biases],
        highlighted=highlighted,
        labels=labels,
        dropped=dropped,
        chain=chain,
        steps=steps,
    )


def _steps(plan: Plan, keep: set[int], elide: bool) -> list[int]:
    if not plan.is_unrolled:
        return []
    steps = sorted({step for step in plan.steps if step is not None})
    kept = [n for n, step in enumerate(steps) if any(plan.steps[i] == step for i in keep)]
    places = elided(len(steps), MOST_STEPS if elide else np.inf, kept)
    return [DOTS if place == DOTS else steps[place] for place in places]


def _columns(plan: Plan, steps: list[int], keep: set[int], elide: bool) -> list[Column]:
    layers = [layer for layer in plan.layers if layer]
    sizes = [len(part) for layer in layers for part in _by_step(plan, layer).values()]
    most = MOST_NEURONS_IN_A_STEP if steps else MOST_NEURONS
    rooms = _rooms(sizes) if elide and max(sizes, default=0) > most else {}
    kept = [depth for depth, layer in enumerate(layers) if not keep.isdisjoint(layer)]
    depths = elided(len(layers), MOST_LAYERS if elide else np.inf, kept)
    columns = []
    for n, depth in enumerate(depths):
        if depth == DOTS:
            missing = layers[depths[n - 1] + 1 : depths[n + 1]]
            neurons = [i for layer in missing for i in layer]
            columns.append(Column([DOTS], neurons, activations=[], layers=len(missing), bands=[0]))
            continue
        layer = layers[depth]
        kinds = {text.kind(plan, i) for i in layer if plan.roles[i] != "input"}
        column = Column(rows=[], neurons=layer, activations=sorted(kinds))
        by_step = _by_step(plan, layer)
        for band, step in enumerate(steps or [None]):
            if step == DOTS:
                rows = [DOTS]
            else:
                rows = _some(by_step.get(step, []), rooms, keep, repeated=bool(steps))
            column.rows += rows
            column.bands += [band] * len(rows)
        columns.append(column)
    return columns


def _are_between(plan: Plan, neurons: set[int]) -> Bools:
    """Which connections have both their ends among these."""
    is_among = np.zeros(plan.size, bool)
    is_among[list(neurons)] = True
    return is_among[plan.connections.senders] & is_among[plan.connections.receivers]


def _labels(plan: Plan, options: Options, is_legible: bool) -> str | None:
    if options.labels != "auto":
        return options.labels
    if not is_legible or not options.names:
        return None
    if not options.weights:
        return "symbols"
    needs_symbols = plan.has_ties or plan.notation is not None or options.notation is not None
    return "both" if needs_symbols else "values"


def _add_units(plan: Plan, columns: list[Column]) -> list[int]:
    """Put a bias unit in the column before each layer. Returns the neurons that they feed."""
    if columns and plan.roles[columns[0].neurons[0]] != "input":
        columns.insert(0, Column(rows=[], neurons=[], activations=[]))
    fed = []
    for before, column in pairwise(columns):
        if column.layers == 1:
            before.rows.insert(0, UNIT)
            before.bands.insert(0, 0)
            fed += column.shown
    return fed


def _check_size(neurons: int, edges: int, labels: str | None) -> None:
    for count, limit, what in (
        (neurons, MAX_NODES, "neurons"),
        (edges, MAX_EDGES, "connections"),
        (edges if labels else 0, MAX_LABELS, "labels"),
    ):
        if count > limit:
            raise TooLargeError(
                f"a diagram with {count:,} {what} is past the limit of {limit:,}: "
                "use elide=True, and highlight what must stay in view"
            )
