"""Boxes and curves in layout space, where u runs along the signals and v across the layers.

Each value stands for many boxes or curves at once: its fields are arrays that broadcast together.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from neurosim.arrays import Bools, Floats, Ints

Index: TypeAlias = int | Ints | Bools

HALVINGS = 30  # of a gap, which then is far less than a point


class Boxes(NamedTuple):
    """Centres (u, v), and half sizes (du, dv)."""

    u: Floats
    v: Floats
    du: Floats
    dv: Floats

    def at(self, index: Index) -> "Boxes":
        return Boxes(self.u[index], self.v[index], self.du[index], self.dv[index])

    @property
    def inset(self) -> Floats:
        """Edges aim at a neuron's centre or, in a long box, this far from it towards each end."""
        return np.maximum(self.du - self.dv, 0)

    def grown(self, du: float, dv: float) -> "Boxes":
        return Boxes(self.u, self.v, self.du + du, self.dv + dv)

    def overlap(self, other: "Boxes") -> Bools:
        near_in_u = abs(self.u - other.u) < self.du + other.du
        near_in_v = abs(self.v - other.v) < self.dv + other.dv
        return near_in_u & near_in_v

    def contain(self, u: Floats, v: Floats, corner: Floats) -> Bools:
        """With corners of this radius, a box is all that is so near to a smaller one within it."""
        beyond_in_u = np.maximum(abs(u - self.u) - self.du + corner, 0)
        beyond_in_v = np.maximum(abs(v - self.v) - self.dv + corner, 0)
        return np.hypot(beyond_in_u, beyond_in_v) < corner


class Curves(NamedTuple):
    """Parabolas from (u0, v0) to (u1, v1), whose middle is `bend` off the straight line."""

    u0: Floats
    v0: Floats
    u1: Floats
    v1: Floats
    bend: Floats

    def at(self, index: Index) -> "Curves":
        return Curves(*(field[index] for field in self))

    def _share(self, u: Floats) -> Floats:
        """From 0 at the start to 1 at the end."""
        return (u - self.u0) / (self.u1 - self.u0)

    def v(self, u: Floats) -> Floats:
        t = self._share(u)
        return self.v0 + t * (self.v1 - self.v0 + 4 * self.bend * (1 - t))

    def slope(self, u: Floats) -> Floats:
        t = self._share(u)
        return (self.v1 - self.v0 + 4 * self.bend * (1 - 2 * t)) / (self.u1 - self.u0)

    def clearance(self, boxes: Boxes) -> Floats:
        """How far each curve passes from each box, across the layers. Negative if through it."""
        # Only the stretch that is abreast of the box matters. It strays from its chord by `bulge`.
        start = np.maximum(boxes.u - boxes.du, self.u0)
        stop = np.minimum(boxes.u + boxes.du, self.u1)
        v_start, v_stop = self.v(start), self.v(stop)
        bulge = self.bend * ((stop - start) / (self.u1 - self.u0)) ** 2
        above = np.minimum(v_start, v_stop) + np.minimum(bulge, 0) - (boxes.v + boxes.dv)
        below = boxes.v - boxes.dv - np.maximum(v_start, v_stop) - np.maximum(bulge, 0)
        return np.where(start < stop, np.maximum(above, below), np.inf)

    def leaving(self, boxes: Boxes, corner: Floats, inside: Floats, outside: Floats) -> Floats:
        """The u at which each curve crosses the rim of its rounded box, by bisection between a u
        that is inside the box and one that is outside."""
        for _ in range(HALVINGS):
            u = (inside + outside) / 2
            is_within = boxes.contain(u, self.v(u), corner)
            inside = np.where(is_within, u, inside)
            outside = np.where(is_within, outside, u)
        return outside

    def bezier(self, start: Floats, stop: Floats) -> Floats:
        """The part between two values of u as cubic control points, shape (curves, 4, 2)."""
        third = (stop - start) / 3
        v_start, v_stop = self.v(start), self.v(stop)
        us = [start, start + third, stop - third, stop]
        vs = [
            v_start,
            v_start + third * self.slope(start),
            v_stop - third * self.slope(stop),
            v_stop,
        ]
        return np.array([us, vs]).T
