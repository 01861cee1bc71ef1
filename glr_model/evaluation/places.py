"""What a place is worth: the reference house's estimate there, averaged over the places of some real sales.

The house moves with all that says where at once. A zip code changed under fixed coordinates is no real place, and
shows only the part of the zip's worth that the coordinates did not take.
"""

from typing import Annotated

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Integers
from ..pricing.attribution import reference_houses
from ..pricing.topics import PLACE, topic
from ..terms.predictor import Predictor
from .bins import FEWEST_SALES, grid_cells, trimmed_ends

_MOST_CELLS_ACROSS = 56
_MOST_LEVELS = 100
_VISITS_A_LEVEL = 40
_VISITS_FOR_THE_AVERAGE = 4_000
# Whatever its name, a category says where if it accounts for this share of the variation in the coordinates.
_TELLING = 0.5


class Places(Frozen):
    """Estimates are on the fitted scale."""

    # Columns of (east, north, sales, estimate) for the cells of a map, and a cell's two sides.
    cells: Annotated[Array, Axes("4 cells")] = np.zeros((4, 0))
    sides: tuple[float, float] = (1.0, 1.0)
    # By slot, the estimate at each common level of the categories that say where. Empty if nothing else does.
    levels: dict[int, dict[int, float]] = {}  # noqa: RUF012
    average: float = 0.0  # over all the sales

    @classmethod
    def learn(cls, schema: Schema, predictor: Predictor, inputs: Inputs) -> "Places":
        slots = list(schema.location_slots or ())
        points = inputs.numbers[slots]
        telling = [
            slot
            for slot, feature in enumerate(schema.categorical)
            if topic(feature, schema) == PLACE or (slots and _says_where(inputs.codes[slot], points))
        ]
        if not slots and len(telling) < 2:
            return cls()

        def mean_estimates(groups: Integers, wanted: Integers, visits: int) -> Floats:
            """Over evenly spaced sales of each wanted group."""
            order, counts = np.argsort(groups.astype(np.int16), kind="stable"), np.bincount(groups)
            visits = min(visits, counts[wanted].max(initial=1))
            ranks = (counts.cumsum() - counts)[wanted, None] + counts[wanted, None] * np.arange(visits) // visits
            visited = inputs.take(order[ranks.ravel()])
            houses = reference_houses(schema, len(visited))
            houses.numbers[slots], houses.codes[telling] = visited.numbers[slots], visited.codes[telling]
            return predictor(houses).reshape(-1, visits).mean(axis=1) if len(wanted) else np.zeros(0)

        levels = {}
        for slot in telling:
            codes = np.where(inputs.codes[slot] < 0, _MOST_LEVELS, np.minimum(inputs.codes[slot], _MOST_LEVELS))
            common = np.flatnonzero(np.bincount(codes)[:_MOST_LEVELS] >= FEWEST_SALES)
            levels[slot] = dict(zip(common.tolist(), mean_estimates(codes, common, _VISITS_A_LEVEL), strict=True))
        [average] = mean_estimates(np.zeros(len(inputs), np.intp), np.zeros(1, np.intp), _VISITS_FOR_THE_AVERAGE)
        if not slots:
            return cls(levels=levels, average=average)
        cells, found, centres, sides = _grid(schema, points)
        figures = [centres, np.bincount(cells)[found], mean_estimates(cells, found, FEWEST_SALES)]
        return cls(cells=np.vstack(figures), sides=sides, levels=levels, average=average)


def _says_where(codes: Integers, points: Floats) -> bool:
    known = (codes >= 0) & np.isfinite(points).all(axis=0)
    codes, centred = codes[known], points[:, known] - np.nanmean(points, axis=1, keepdims=True)
    counts = np.maximum(np.bincount(codes), 1)
    between = sum(np.square(np.bincount(codes, each)) @ (1 / counts) for each in centred)
    return bool(between > _TELLING * np.square(centred).sum())


def _grid(schema: Schema, points: Floats) -> tuple[Integers, Integers, Floats, tuple[float, float]]:
    """Each point's cell, the cells with enough points, their centres, and a cell's sides: a square on the ground."""
    low, middle, high = trimmed_ends(points)
    in_degrees = any(feature.type == "latitude" for feature in schema.numeric)
    stretch = np.array([[1 / max(np.cos(np.radians(middle[1, 0])), 0.05) if in_degrees else 1.0], [1.0]])
    across = min(max(int(np.sqrt(points.shape[1] / 6)), 2), _MOST_CELLS_ACROSS)
    # Two digits, and corners at multiples of the side, so that the grid tells nothing of the outermost sales.
    side = np.array([[float(f"{each:.2g}")] for each in (((high - low) / stretch).max() or 1) / across * stretch[:, 0]])
    corner, across = np.floor(low / side), across + 4
    cells, found = grid_cells(points / side - corner, across)
    return cells, found, (np.array(np.divmod(found, across)) + corner + 0.5) * side, (side[0, 0], side[1, 0])
