"""What a report needs of the sales, and cannot get from the model: averages over bins, from a bounded sample."""

from typing import Annotated, Any

import numpy as np

from ..data.features import Schema
from ..data.sales import Training
from ..frozen import Array, Axes, Floats, Frozen, Integers
from ..pricing.attribution import Attribution
from ..pricing.estimator import Estimator
from .bins import FEWEST_SALES, FIGURES, Errors, Tallies, bin_numbers, grid_cells, trimmed_ends
from .places import Places
from .ratios import ratio_study
from .weak_spots import WeakSpots

_MOST_FEATURES = 50  # of numbers, and again of categories
_MOST_LEVELS = 100
_MOST_BINS = 24
_SALES_A_BIN = 12
_VALUES_SAMPLED = 100_000
_FEWEST_SAMPLED, MOST_SAMPLED = 2_000, 25_000


class ReportFigures(Frozen):
    sampled: float  # sales in the sample, for each in the table
    relative: bool  # whether misses are shares of the price
    ratios: dict[str, Any]  # the ratio study of the held-out sales
    tallies: Tallies
    weak_spots: WeakSpots | None  # None if the model was fitted in format 1
    places: Places
    # Per tallied number, 1 / (1 − R²) of its regression on the others.
    inflation: Annotated[Array, Axes("numbers")]
    # Columns of (estimate, price, sales) for the cells of a grid over both, on the fitted scale.
    cloud: Annotated[Array, Axes("3 cloud")]

    @classmethod
    @np.errstate(all="ignore")
    def learn(
        cls,
        training: Training,
        estimator: Estimator,
        held_out_rows: Integers,
        held_out: Floats,
        in_sample: Floats,
        attribution: Attribution,
    ) -> "ReportFigures":
        schema, sales, parts = training.schema, training.sales, attribution.parts
        number_slots = _most_important(attribution.variances[parts.of_numbers])
        code_slots = _most_important(attribution.variances[parts.of_codes])
        prices, relative = sales.target[held_out_rows], schema.target.low > 0
        misses = np.abs(estimator.to_target(held_out) - prices)
        misses = np.minimum(misses / prices, 1) if relative else misses

        some = _spaced(
            len(held_out), max(_VALUES_SAMPLED // (len(number_slots) + len(code_slots) + 1), _FEWEST_SAMPLED)
        )
        rows, estimates = held_out_rows[some], held_out[some]
        observed = np.log(prices[some]) if estimator.log_target else prices[some]
        total = sales.weight.sum() * training.n_rows / len(sales)
        errors = Errors(sales.weight[rows] * (total / sales.weight[rows].sum()), observed - estimates, misses[some])
        count = min(max(len(rows) // _SALES_A_BIN, 1), _MOST_BINS)
        values = np.vstack([estimates, sales.inputs.numbers[number_slots[:, None], rows]])
        by_number, cloud = np.zeros((len(values), FIGURES, count)), np.zeros((3, 0))
        if len(rows) >= FEWEST_SALES:
            low, middle, high = trimmed_ends(values)
            by_number = errors.tally(*bin_numbers(values, (low, middle, high), count), count)
            cloud = _cloud(estimates, observed, errors.weight, low[0, 0], high[0, 0])
        levels = min(max((len(each.levels) for each in schema.categorical), default=0), _MOST_LEVELS)
        codes = sales.inputs.codes[code_slots[:, None], rows]
        tallies = Tallies(
            by_estimate=by_number[0],
            number_slots=number_slots.tolist(),
            by_number=by_number[1:],
            code_slots=code_slots.tolist(),
            by_level=errors.tally(np.where((codes < 0) | (codes > levels), levels, codes), codes, levels),
        )
        suggested = WeakSpots.suggested(schema, estimator, tallies, len(rows) / total)
        return cls(
            sampled=len(rows) / total,
            relative=relative,
            ratios=_ratios(prices, estimator.to_target(held_out)),
            tallies=tallies,
            weak_spots=suggested.measured(training, estimator, held_out_rows, held_out, in_sample, misses),
            places=Places.learn(schema, estimator.predictor, sales.inputs.take(_spaced(len(sales), MOST_SAMPLED))),
            inflation=_inflation(values[1:]),
            cloud=cloud,
        )

    def check(self, schema: Schema) -> None:
        """Raises unless the arrays suit the schema."""
        tallies = self.tallies
        if (
            not len(tallies.number_slots) == len(tallies.by_number) == len(self.inflation)
            or max(len(tallies.by_number), len(tallies.by_level)) > _MOST_FEATURES
            or not set(tallies.number_slots) <= set(range(len(schema.numeric)))
            or (self.places.cells.size and schema.location_slots is None)
            or any(
                tally[:, len(schema.categorical[slot].levels) :].any()
                for slot, tally in zip(tallies.code_slots, tallies.by_level, strict=True)
            )
        ):
            raise ValueError("the report's figures do not suit the schema")


def _most_important(variances: Floats) -> Integers:
    return np.argsort(-variances, kind="stable")[:_MOST_FEATURES]


def _spaced(count: int, size: int) -> slice | Integers:
    return slice(None) if count <= size else np.arange(size) * count // size


def _ratios(prices: Floats, estimates: Floats) -> dict[str, Any]:
    some = _spaced(len(prices), MOST_SAMPLED)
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
    cells, found = grid_cells(np.array([estimates - low, prices - low]) / side + across, 3 * across)
    centres = low + (np.array(np.divmod(found, 3 * across)) - across + 0.5) * side
    return np.vstack([centres, np.bincount(cells, weight)[found]])
