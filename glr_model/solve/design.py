"""From a named feature map to its terms, and from rows to blocks of h(x)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.features import Feature, Schema, name_key
from ..data.sales import Inputs, Sales
from ..data.values import cells
from ..errors import InvalidOption, TooLarge, quoted
from ..frozen import Floats, Integers
from ..limits import Limits
from ..options import LinearMap, NamedMap, PolynomialMap, ProjectionsMap, QuadraticMap, SplineMap
from ..terms import Polynomial, Projections, Splines, Unknown
from ..terms.scaling import Scaling, moments

NumericTerm = Polynomial | Projections | Splines | Unknown

# With fewer gaps than this, a weight for "unknown" would hand those few sales' luck to every later null.
FEWEST_GAPS_FOR_A_WEIGHT = 10
_BLOCK_VALUES = 2**17


@dataclass(frozen=True)
class Design:
    """h(x) as the solver sees it.

    The category with most levels is never spelled out as columns. Its levels are *groups*, each with an
    intercept of its own, which the solver eliminates; with no category, all rows form one group. The *dense*
    columns are the numeric terms', then an indicator per level of the other categories. Every category has
    one spare level, after its real ones, for the training rows where it was blank.
    """

    schema: Schema
    terms: tuple[NumericTerm, ...]
    intercept: bool

    @classmethod
    def learn(
        cls,
        schema: Schema,
        sales: Sales,
        feature_map: NamedMap,
        *,
        intercept: bool,
        seed: int,
        limits: Limits,
    ) -> "Design":
        terms: list[NumericTerm] = []
        if schema.numeric:
            if isinstance(feature_map, ProjectionsMap):
                _check_width(feature_map.count or 0, limits)
            terms.append(_expansion(schema, sales, feature_map, intercept, seed))
        gaps = np.array([sales.weight[np.isnan(values)].sum() for values in sales.inputs.numbers])
        if slots := np.flatnonzero(gaps >= FEWEST_GAPS_FOR_A_WEIGHT).tolist():
            terms.append(Unknown(slots=slots))
        design = cls(schema, tuple(terms), intercept)
        _check_width(design.width, limits)
        return design

    @cached_property
    def group_slot(self) -> int | None:
        sizes = [len(feature.levels) for feature in self.schema.categorical]
        return sizes.index(max(sizes)) if sizes else None

    @cached_property
    def numeric_width(self) -> int:
        return sum(term.width for term in self.terms)

    @cached_property
    def indicators(self) -> dict[int, slice]:
        """The dense columns of each other category, by its slot."""
        spans, start = {}, self.numeric_width
        for slot, feature in enumerate(self.schema.categorical):
            if slot != self.group_slot:
                spans[slot] = slice(start, start := start + len(feature.levels) + 1)
        return spans

    @cached_property
    def width(self) -> int:
        return self.numeric_width + sum(span.stop - span.start for span in self.indicators.values())

    @property
    def block_rows(self) -> int:
        """Few enough that a block stays in the cache, yet enough that wide ones keep BLAS busy."""
        return max(_BLOCK_VALUES // (self.width + 1), 2048)

    def groups(self, inputs: Inputs) -> Integers:
        if self.group_slot is None:
            return np.zeros(len(inputs), dtype=np.intp)
        return self._levels(inputs, self.group_slot)

    def block(self, sales: Sales) -> Floats:
        """The dense columns with the target beneath them: shape (width + 1, n)."""
        block, start = np.empty((self.width + 1, len(sales))), 0
        for term in self.terms:
            block[start : start + term.width] = term.columns(sales.inputs)
            start += term.width
        block[start:-1] = 0
        for slot, span in self.indicators.items():
            block[span.start + self._levels(sales.inputs, slot), np.arange(len(sales))] = 1
        block[-1] = sales.target
        return block

    def _levels(self, inputs: Inputs, slot: int) -> Integers:
        codes = inputs.codes[slot]
        return np.where(codes < 0, len(self.schema.categorical[slot].levels), codes)


def _check_width(width: int, limits: Limits) -> None:
    if width > limits.max_weights:
        raise TooLarge(
            f"This feature map needs {f'{width:,}' if width < 1e15 else 'far too many'} weights, past the limit "
            f"max_weights = {limits.max_weights:,}. Use a lower degree, fewer features, or the map 'auto'."
        )


def _expansion(schema: Schema, sales: Sales, feature_map: NamedMap, intercept: bool, seed: int) -> NumericTerm:
    match feature_map:
        case LinearMap():
            degree, interactions = 1, False
        case QuadraticMap():
            degree, interactions = 2, False
        case PolynomialMap():
            degree, interactions = int(feature_map.degree), feature_map.interactions
        case ProjectionsMap():
            return _projections(schema, sales, feature_map, seed)
        case SplineMap():
            return _splines(schema, sales, feature_map, intercept)
    # Without an intercept to absorb the shift, centring would change the model.
    scaling = Scaling.learn(sales, centred=intercept)
    return Polynomial(scaling=scaling, degree=degree, interactions=interactions)


def _projections(schema: Schema, sales: Sales, feature_map: ProjectionsMap, seed: int) -> Projections:
    if feature_map.vectors is None:
        return Projections.drawn(schema, sales, feature_map.activation, feature_map.count or 0, seed)
    if any(len(vector) != len(schema.numeric) for vector in feature_map.vectors):
        names = ", ".join(quoted(feature.name) for feature in schema.numeric[:20])
        raise InvalidOption(
            f"Each of the 'vectors' needs {len(schema.numeric)} numbers, one for each numeric feature: {names}."
        )
    return Projections.given(sales, feature_map.activation, np.array(feature_map.vectors))


def _splines(schema: Schema, sales: Sales, feature_map: SplineMap, intercept: bool) -> Splines:
    count, named = (feature_map.knots, {}) if isinstance(feature_map.knots, int) else (0, feature_map.knots)
    numeric = {name_key(feature.name) for feature in schema.numeric}
    if strangers := [name for name in named if name_key(name) not in numeric]:
        raise InvalidOption(f"'knots' names {quoted(strangers[0])}, which is not a numeric or date feature.")
    given = {name_key(name): knots for name, knots in named.items()}
    all_knots, degrees = [], []
    for feature, values in zip(schema.numeric, sales.inputs.numbers, strict=True):
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) < 2:
            distinct = np.array([feature.low, feature.low + abs(feature.low) + 1])
        # A feature with m values supports m − 1 columns at most.
        degree = min(feature_map.degree, len(distinct) - 1)
        knots = np.quantile(distinct, np.linspace(0, 1, min(count, len(distinct) - 1 - degree) + 2))
        knots = np.append(knots, [_knot(knot, feature) for knot in given.get(name_key(feature.name), [])])
        all_knots.append(np.unique(knots.clip(distinct[0], distinct[-1])))
        degrees.append(degree)
    return Splines(knots=all_knots, degrees=degrees, means=moments(sales)[0], through_origin=not intercept)


def _knot(given: float | str, feature: Feature) -> float:
    knot = given
    if isinstance(knot, str):
        try:
            knot = (cells.day_number if feature.type == "date" else cells.number)(knot, feature)
        except ValueError as error:
            raise InvalidOption(f"A knot of {quoted(feature.name)} cannot be read: {error}") from None
    if not feature.low <= knot <= feature.high:
        raise InvalidOption(
            f"The knot {quoted(given)} is outside the data of {quoted(feature.name)}, which run from "
            f"{feature.show(feature.low)} to {feature.show(feature.high)}. Move it inside, or leave it out."
        )
    return knot
