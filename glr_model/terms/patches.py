"""Finding the sales nearest to an address, in a few array operations and in a time that barely grows with them."""

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from ..frozen import Array, Axes, Floats, Frozen, Integers

Addresses = NDArray[np.complexfloating[Any, Any]]  # east + i · north

_POINTS_PER_HUB = 10
_CANDIDATES = 128
_HUB_CANDIDATES = 48
_MOST_TOP_HUBS = 200


class Patches(Frozen):
    """Hubs are a random tenth of the points, and each keeps the points nearest to it. The hubs have hubs in turn.

    The points are in random order, so the hubs of each layer are simply the first so many.
    """

    points: Annotated[Array, Axes("points 2")]
    layers: tuple[Array, ...]  # from the fewest hubs to the most: (hubs, candidates), positions among the points

    @classmethod
    def learn(cls, addresses: Addresses) -> "Patches":
        from scipy.spatial import KDTree

        points, layers = np.column_stack([addresses.real, addresses.imag]), list[NDArray[np.int32]]()
        count, size = len(points), _CANDIDATES
        while not layers or count > _MOST_TOP_HUBS:
            hubs = -(-count // _POINTS_PER_HUB)
            layers.append(KDTree(points[:count]).query(points[:hubs], min(size, count))[1].astype(np.int32))
            count, size = hubs, _HUB_CANDIDATES
        return cls(points=points, layers=layers[::-1])

    @model_validator(mode="after")
    def _layers_nest(self) -> Self:
        for layer, below in zip(self.layers, (*self.layers[1:], self.points), strict=True):
            if not Axes("hubs size", indexing="below").holds(layer, {"below": len(below)}):
                raise ValueError("a patch points outside its layer")
        return self

    def around(self, addresses: Addresses) -> tuple[Integers, Floats]:
        """The points of each address's patch, and their distances: both (n, candidates)."""
        points, here, rows = self.points.view(np.complex128)[:, 0], addresses[:, None], np.arange(len(addresses))
        members: NDArray[Any] = self.layers[0].take(np.abs(points[: len(self.layers[0])] - here).argmin(axis=1), axis=0)
        distances = np.abs(points.take(members) - here)
        for layer in self.layers[1:]:
            members = layer.take(members[rows, distances.argmin(axis=1)], axis=0)
            distances = np.abs(points.take(members) - here)
        return members, distances
