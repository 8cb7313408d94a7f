"""Where the neurons and edges go.

Layers are centred columns in declared order. Hidden neurons then slide aside to let skip
connections run straight, and an edge that is still blocked bends. Last, the whole grows
until every label has a clear place.
"""

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.drawing import labels
from neurosim.drawing.geometry import Boxes, Curves

MARGIN = 5  # points between an edge and a neuron that it passes
SPACE = 16  # the least between two neurons of a layer
TIGHT = 4  # the same, for neurons that are too small to have names
GROWTH = 1.07
SWEEPS = 3  # in which each hidden neuron may slide
EFFORT = 150_000  # edges times neurons, past which edges are simply drawn straight


def spaced(
    column: Ints,
    band: Ints,
    half: Floats,
    *,
    fan: int,
    label: Floats,
    least_gap: float,
    least_pitch: float,
) -> Boxes:
    """Centred columns, for nodes listed column by column.

    Args:
        band: Each node's. Where there are several, as for steps of time, each is centred alone.
        half: Each node's half sizes (du, dv).
        fan: The most edges that leave one node.
        label: The half sizes of a typical label, so that other numbers give the same places.
        least_gap: Between columns.
        least_pitch: Between the nodes of a column, or between bands.
    """
    firsts = np.searchsorted(column, np.arange(column.max() + 1))
    roomy = np.maximum(half, 24) if label.any() else half
    du, dv = np.maximum.reduceat(roomy, firsts).T  # of each column

    pitch = 2 * dv + np.where(dv < 15, TIGHT, SPACE)
    if label.any():  # a label near its sender needs room to tell it from the others in that fan
        pitch = np.maximum(pitch, min(fan, 4) * (2 * label[1] + 5) + 26)
    if not band.any():
        pitch = np.maximum(pitch, least_pitch)
    v = _centred_places(column * (band.max() + 1) + band) * pitch[column]
    reach = np.maximum.reduceat(abs(v), firsts)
    band_pitch = 2 * reach.max() + max(least_pitch, pitch.max() + SPACE)
    v += (band - band.max() / 2) * band_pitch

    # A gap is wide enough that no edge across it is steep, and a shallow network is not cramped.
    gaps = np.maximum(0.8 * (reach[:-1] + reach[1:]), 50 + 3 * label[0])
    if len(firsts) <= 3 and not band.any():
        gaps = np.maximum(gaps, 115)
    gaps = np.maximum(gaps + du[:-1] + du[1:], least_gap)
    u = np.append(0, gaps.cumsum())[column]
    return Boxes(u, v, half[:, 0], half[:, 1])


def _centred_places(groups: Ints) -> Floats:
    """Each node's place among those of its group, such as -1, 0 and 1."""
    _, first, group, counts = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    return np.arange(len(groups)) - first[group] - (counts[group] - 1) / 2


def _tries_for(labels: int) -> int:
    """Few labels must all be clear, however much room that takes. Many get a few tries."""
    if labels <= 60:
        return 60
    return 8 if labels <= 300 else 1


class Layout:
    """`ends` holds each edge's two nodes, and `labelled` the edges that have a label."""

    def __init__(self, nodes: Boxes, ends: Ints, labelled: Ints, label_half: Floats) -> None:
        self.nodes = nodes
        self.labelled = labelled
        self.label_half = label_half
        self.column = np.unique(nodes.u, return_inverse=True)[1]
        self.source, self.target = ends.T
        self.bend = np.zeros(len(ends))
        self.label_u = np.zeros(0)

    @property
    def curves(self) -> Curves:
        a, b = self.nodes.at(self.source), self.nodes.at(self.target)
        return Curves(a.u + a.inset, a.v, b.u - b.inset, b.v, self.bend)

    def grow(self, factor: float) -> None:
        self.nodes = self.nodes._replace(u=self.nodes.u * factor, v=self.nodes.v * factor)
        self.bend *= factor

    def squeeze(self, width: float, least_gap: float) -> None:
        """Close up the gaps between the columns, as far as is needed or wise. If the labels then
        have no room, `arrange` opens them again."""
        u, first = np.unique(self.nodes.u, return_index=True)
        du = np.maximum.reduceat(self.nodes.du, first)
        excess = u[-1] - u[0] + du[0] + du[-1] - width
        if excess > 0 and len(u) > 1:
            label = 2.4 * self.label_half[:, 0].max(initial=0)
            least = np.minimum(np.maximum(du[:-1] + du[1:] + 34 + label, least_gap), np.diff(u))
            spare = np.diff(u) - least
            gaps = np.diff(u) - spare * min(1, excess / max(spare.sum(), 1e-9))
            self.nodes = self.nodes._replace(u=np.append(0, gaps.cumsum())[self.column])

    def arrange(self, may_slide: bool = True) -> None:
        careful = len(self.bend) * len(self.column) <= EFFORT
        has_skips = (self.column[self.target] - self.column[self.source] > 1).any()
        if careful and may_slide and has_skips:
            hidden = np.flatnonzero((self.column > 0) & (self.column < self.column.max()))
            for _ in range(SWEEPS):
                for node in hidden.tolist():
                    self._slide(node)
        for _ in range(_tries_for(len(self.labelled)) - 1):
            edges_are_free = not careful or self._bend_blocked_edges()
            if edges_are_free and self._place_labels():
                return
            self.grow(GROWTH)
        # The last try stands, whatever it leaves in the way.
        if careful:
            self._bend_blocked_edges()
        self._place_labels()

    def _place_labels(self) -> bool:
        """False if some found no clear place."""
        if not len(self.labelled):
            return True
        du, dv = self.label_half.T
        self.label_u, crowded = labels.place(self.curves, self.nodes, self.labelled, du, dv)
        return not crowded

    def _clearance(self, curves: Curves, edges: Ints) -> Floats:
        """From curves of shape (..., edges, 1) to every node but their own two."""
        nodes = np.arange(len(self.column))
        own = (nodes == self.source[edges, None]) | (nodes == self.target[edges, None])
        return np.where(own, np.inf, curves.clearance(self.nodes.grown(0, MARGIN)))

    def _slide(self, node: int) -> None:
        """Move a node within its column, keeping the order, to where edges are least in the way."""
        v, dv = self.nodes.v, self.nodes.dv
        reach = abs(v[[0, -1]]).max() + 30 * min(self.column.max(), 5)
        low, high = min(-reach, v.min()), max(reach, v.max())
        if node and self.column[node - 1] == self.column[node]:
            low = v[node - 1] + dv[node - 1] + dv[node] + SPACE
        if node + 1 < len(v) and self.column[node + 1] == self.column[node]:
            high = v[node + 1] - dv[node + 1] - dv[node] - SPACE
        places = np.append(v[node], np.linspace(low, high, 41))[:, None]

        # At each place: how it crowds other nodes' edges, and how its own edges crowd other nodes.
        own = (self.source == node) | (self.target == node)
        moved = self.nodes.at(node).grown(0, MARGIN)._replace(v=places)
        cost = _crowding(self.curves.at(~own).clearance(moved)).sum(axis=1)
        edges = np.flatnonzero(own)
        curves = self.curves.at(edges[:, None])
        curves = curves._replace(
            v0=np.where(self.source[edges, None] == node, places[..., None], curves.v0),
            v1=np.where(self.target[edges, None] == node, places[..., None], curves.v1),
        )
        cost += _crowding(self._clearance(curves, edges)).sum(axis=(1, 2))
        cost += 0.002 * abs(places[:, 0] - v[node])  # so that it does not move for nothing
        v[node] = places[cost.argmin(), 0]

    def _bend_blocked_edges(self) -> bool:
        """Bend each edge that meets a neuron as gently as frees it. False if one stays blocked."""
        edges = np.arange(len(self.bend))
        blocked = self._clearance(self.curves.at(edges[:, None]), edges).min(axis=1) < 0
        for edge in edges[blocked, None]:
            curve = self.curves.at(edge[:, None])
            bends = np.linspace(-0.3, 0.3, 81)[:, None, None] * (curve.u1 - curve.u0)
            room = self._clearance(curve._replace(bend=bends), edge).min(axis=(1, 2))
            cost = np.where(room < 0, np.inf, 60 * _crowding(room) + abs(bends.ravel()))
            if np.isfinite(cost.min()):
                self.bend[edge] = bends.ravel()[cost.argmin()]
                blocked[edge] = False
        return not blocked.any()


def _crowding(clearance: Floats) -> Floats:
    """A cost that is high for an edge through a neuron, and fades as it passes further off."""
    return np.where(clearance < 0, 3.0, 0.0) + np.clip(1 - clearance / 16, 0, 1.5) ** 2
