"""What a report needs of the sales, and cannot get from the model: averages over bins, from a bounded sample."""

from typing import Annotated, Any

import numpy as np

from ..data.features import Schema
from ..data.sales import Sales, Training
from ..frozen import Array, Axes, Floats, Frozen, Integers
from ..pricing.attribution import Attribution, reference_houses
from ..pricing.estimator import Estimator
from ..terms.predictor import Predictor
from .bins import FEWEST_SALES, FIGURES, Errors, bin_numbers, trimmed_ends
from .ratios import ratio_study

_MOST_FEATURES = 50  # of numbers, and again of categories
_MOST_LEVELS = 100
_MOST_BINS = 24
_SALES_A_BIN = 12
_VALUES_SAMPLED = 100_000
_FEWEST_SAMPLED, _MOST_SAMPLED = 2_000, 25_000
_MOST_CELLS_ACROSS = 56


class ReportFigures(Frozen):
    sampled: float  # sales in the sample, for each in the table
    relative: bool  # whether misses are shares of the price
    ratios: dict[str, Any]  # the ratio study of the held-out sales

    # Tallies (see `Bins`) by the estimate, and by the features in these slots: the most important ones.
    by_estimate: Annotated[Array, Axes(f"{FIGURES} bins")]
    number_slots: tuple[int, ...]
    by_number: Annotated[Array, Axes(f"numbers {FIGURES} bins")]
    code_slots: tuple[int, ...]
    by_level: Annotated[Array, Axes(f"categories {FIGURES} levels")]
    # Per number, 1 / (1 − R²) of its regression on the other numbers.
    inflation: Annotated[Array, Axes("numbers")]
    # Columns of (estimate, price, sales) for the cells of a grid over both, on the fitted scale.
    cloud: Annotated[Array, Axes("3 cloud")]
    # Columns of (east, north, sales, effect of location) for the cells of a map, and a cell's two sides.
    places: Annotated[Array, Axes("4 places")]
    cell: tuple[float, float]

    @classmethod
    @np.errstate(all="ignore")
    def learn(
        cls,
        training: Training,
        estimator: Estimator,
        held_out_rows: Integers,
        held_out: Floats,
        attribution: Attribution,
    ) -> "ReportFigures":
        schema, parts = training.schema, attribution.parts
        number_slots = _most_important(attribution.variances[parts.of_numbers])
        code_slots = _most_important(attribution.variances[parts.of_codes])
        size = max(_VALUES_SAMPLED // (len(number_slots) + len(code_slots) + 1), _FEWEST_SAMPLED)
        some = _spaced(len(held_out), size)
        rows, estimates, sales = held_out_rows[some], held_out[some], training.sales
        prices, weight = sales.target[rows], sales.weight[rows]
        relative = schema.target.low > 0
        miss = np.abs(estimator.to_target(estimates) - prices)
        observed = np.log(prices) if estimator.log_target else prices
        total = sales.weight.sum() * training.n_rows / len(sales)
        errors = Errors(
            weight * (total / weight.sum()),
            observed - estimates,
            np.minimum(miss / prices, 1) if relative else miss,
        )

        count = min(max(len(rows) // _SALES_A_BIN, 1), _MOST_BINS)
        values = np.vstack([estimates, sales.inputs.numbers[number_slots[:, None], rows]])
        by_number, cloud = np.zeros((len(values), FIGURES, count)), np.zeros((3, 0))
        if len(rows) >= FEWEST_SALES:
            low, middle, high = trimmed_ends(values)
            index, held = bin_numbers(values, (low, middle, high), count)
            by_number = errors.tally(index, held, count)
            cloud = _cloud(estimates, observed, errors.weight, low[0, 0], high[0, 0])
        levels = min(max((len(each.levels) for each in schema.categorical), default=0), _MOST_LEVELS)
        codes = sales.inputs.codes[code_slots[:, None], rows]
        places, cell = _places(schema, estimator.predictor, sales)
        return cls(
            sampled=len(rows) / total,
            relative=relative,
            ratios=_ratios(training.sales.target[held_out_rows], estimator.to_target(held_out)),
            by_estimate=by_number[0],
            number_slots=number_slots.tolist(),
            by_number=by_number[1:],
            code_slots=code_slots.tolist(),
            by_level=errors.tally(np.where((codes < 0) | (codes > levels), levels, codes), codes, levels),
            inflation=_inflation(values[1:]),
            cloud=cloud,
            places=places,
            cell=cell,
        )

    def check(self, schema: Schema) -> None:
        """Raises unless the arrays suit the schema."""
        if (
            len(self.number_slots) != len(self.by_number)
            or max(len(self.by_number), len(self.by_level)) > _MOST_FEATURES
            or not set(self.number_slots) <= set(range(len(schema.numeric)))
            or (self.places.size and schema.location_slots is None)
            or any(
                tally[:, len(schema.categorical[slot].levels) :].any()
                for slot, tally in zip(self.code_slots, self.by_level, strict=True)
            )
        ):
            raise ValueError("the report's figures do not suit the schema")


def _most_important(variances: Floats) -> Integers:
    return np.argsort(-variances, kind="stable")[:_MOST_FEATURES]


def _spaced(count: int, size: int) -> slice | Integers:
    return slice(None) if count <= size else np.arange(size) * count // size


def _ratios(prices: Floats, estimates: Floats) -> dict[str, Any]:
    some = _spaced(len(prices), _MOST_SAMPLED)
    return dict(ratio_study(prices[some], estimates[some])) if len(prices) >= FEWEST_SALES else {}


def _inflation(numbers: Floats) -> Floats:
    known = numbers == numbers
    means = np.where(known, numbers, 0).sum(axis=1) / known.sum(axis=1)
    centred = np.where(known, numbers - means[:, None], 0)
    products = centred @ centred.T
    sizes = np.sqrt(products.diagonal())
    correlations = products / np.outer(sizes, sizes)
    correlations[~np.isfinite(correlations)] = 0
    np.fill_diagonal(correlations, 1 + 1e-6)
    return np.linalg.inv(correlations).diagonal()


def _cloud(estimates: Floats, prices: Floats, weight: Floats, low: float, high: float) -> Floats:
    across = min(int(np.sqrt(len(prices)) * 0.7), 40)
    side = (high - low) / across or 1.0
    cells, found = _cells(np.array([estimates - low, prices - low]) / side + across, 3 * across)
    centres = low + (np.array(np.divmod(found, 3 * across)) - across + 0.5) * side
    return np.vstack([centres, np.bincount(cells, weight)[found]])


def _cells(points: Floats, across: int) -> tuple[Integers, Integers]:
    """Each point's cell in a square grid of unit cells, or one past the last; and the cells with enough points."""
    inside = ((points >= 0) & (points < across)).all(axis=0)
    cells = np.where(inside, np.floor(points[0]) * across + np.floor(points[1]), across**2).astype(np.intp)
    return cells, np.flatnonzero(np.bincount(cells)[: across**2] >= FEWEST_SALES)


def _places(schema: Schema, predictor: Predictor, sales: Sales) -> tuple[Floats, tuple[float, float]]:
    """A cell's effect is the mean estimate of the reference house, moved to five of its sales' places and zips."""
    if schema.location_slots is None:
        return np.zeros((4, 0)), (1.0, 1.0)
    slots, rows = np.array(schema.location_slots), np.arange(len(sales))[_spaced(len(sales), _MOST_SAMPLED)]
    points = sales.inputs.numbers[slots[:, None], rows]
    low, middle, high = trimmed_ends(points)
    narrowing = np.cos(np.radians(middle[1, 0])) if schema.numeric[slots[1]].type == "latitude" else 1.0
    stretch = np.array([[1 / max(narrowing, 0.05)], [1.0]])
    across = min(max(int(np.sqrt(len(rows) / 6)), 2), _MOST_CELLS_ACROSS)
    # Two digits, and corners at multiples of the side, so that the grid tells nothing of the outermost sales.
    side = np.array([[float(f"{each:.2g}")] for each in (((high - low) / stretch).max() or 1) / across * stretch[:, 0]])
    corner, across = np.floor(low / side), across + 4
    cells, found = _cells(points / side - corner, across)
    if not len(found):
        return np.zeros((4, 0)), (1.0, 1.0)
    order, counts = np.argsort(cells.astype(np.int16), kind="stable"), np.bincount(cells)
    ranks = (np.cumsum(counts) - counts)[found, None] + counts[found, None] * np.arange(FEWEST_SALES) // FEWEST_SALES
    visited = rows[order[ranks.ravel()]]
    houses = reference_houses(schema, len(visited))
    zips = np.flatnonzero([feature.type == "zip" for feature in schema.categorical])
    houses.numbers[slots] = sales.inputs.numbers[slots[:, None], visited]
    houses.codes[zips] = sales.inputs.codes[zips[:, None], visited]
    effects = predictor(houses).reshape(-1, FEWEST_SALES).mean(axis=1)
    centres = (np.array(np.divmod(found, across)) + corner + 0.5) * side
    return np.vstack([centres, counts[found], effects]), (side[0, 0], side[1, 0])
