"""Boxes and curves in layout space, where u runs along the signals and v across the layers."""

from typing import Any, NamedTuple

import numpy as np

from neurosim.arrays import Floats


class Boxes(NamedTuple):
    """Centres and half sizes. The fields are arrays that broadcast together."""

    u: Any
    v: Any
    du: Any
    dv: Any

    def at(self, index: Any) -> "Boxes":
        return Boxes(*(field[index] for field in self))

    @property
    def inset(self) -> Any:
        """Edges aim at a neuron's centre or, in a long box, this far from it towards each end."""
        return np.maximum(self.du - self.dv, 0)

    def grown(self, du: Any, dv: Any) -> "Boxes":
        return Boxes(self.u, self.v, self.du + du, self.dv + dv)

    def overlap(self, other: "Boxes") -> Any:
        near_u = abs(self.u - other.u) < self.du + other.du
        return near_u & (abs(self.v - other.v) < self.dv + other.dv)


class Curves(NamedTuple):
    """Parabolas from (u0, v0) to (u1, v1), whose middle is `bend` off the straight line."""

    u0: Any
    v0: Any
    u1: Any
    v1: Any
    bend: Any

    def at(self, index: Any) -> "Curves":
        return Curves(*(field[index] for field in self))

    def v(self, u: Any) -> Any:
        t = (u - self.u0) / (self.u1 - self.u0)
        return self.v0 + t * (self.v1 - self.v0 + 4 * self.bend * (1 - t))

    def slope(self, u: Any) -> Any:
        t = (u - self.u0) / (self.u1 - self.u0)
        return (self.v1 - self.v0 + 4 * self.bend * (1 - 2 * t)) / (self.u1 - self.u0)

    def clearance(self, boxes: Boxes) -> Any:
        """How far each curve passes from each box, across the layers. Negative if through it."""
        start = np.maximum(boxes.u - boxes.du, self.u0)
        stop = np.minimum(boxes.u + boxes.du, self.u1)
        a, b = self.v(start), self.v(stop)
        bulge = self.bend * ((stop - start) / (self.u1 - self.u0)) ** 2
        above = np.minimum(a, b) + np.minimum(bulge, 0) - (boxes.v + boxes.dv)
        below = boxes.v - boxes.dv - np.maximum(a, b) - np.maximum(bulge, 0)
        return np.where(start < stop, np.maximum(above, below), np.inf)

    def leaving(self, boxes: Boxes, corner: Any, inside: Any, outside: Any) -> Floats:
        """The u at which each curve crosses the rim of its rounded box, by bisection."""
        for _ in range(30):
            u = (inside + outside) / 2
            du = np.maximum(abs(u - boxes.u) - boxes.du + corner, 0)
            dv = np.maximum(abs(self.v(u) - boxes.v) - boxes.dv + corner, 0)
            within = np.hypot(du, dv) < corner
            inside, outside = np.where(within, u, inside), np.where(within, outside, u)
        return np.asarray(outside)

    def bezier(self, start: Any, stop: Any) -> Floats:
        """The part between two values of u as cubic control points, shape (curves, 4, 2)."""
        third, v0, v1 = (stop - start) / 3, self.v(start), self.v(stop)
        us = start, start + third, stop - third, stop
        vs = v0, v0 + third * self.slope(start), v1 - third * self.slope(stop), v1
        return np.array([us, vs]).T
