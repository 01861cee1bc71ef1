"""From a named feature map to its terms, and from rows to blocks of h(x)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs, Sales
from ..errors import TooLarge
from ..frozen import Floats, Integers
from ..limits import Limits
from ..options import EstimatorOptions, NamedMap, ProjectionsMap
from ..terms import AnyTerm, Polynomial, Projections, Splines, Unknown

# By the kind of map: from the map, the schema, the sales and the options to the term of the numbers.
_BASES: dict[str, Callable[..., AnyTerm]] = {
    "linear": Polynomial.learn,
    "quadratic": Polynomial.learn,
    "polynomial": Polynomial.learn,
    "projections": Projections.learn,
    "spline": Splines.learn,
}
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
    terms: tuple[AnyTerm, ...]
    intercept: bool

    @classmethod
    def learn(
        cls, schema: Schema, sales: Sales, feature_map: NamedMap, options: EstimatorOptions, limits: Limits
    ) -> "Design":
        if isinstance(feature_map, ProjectionsMap) and schema.numeric:
            _check_width(feature_map.count or 0, limits)
        terms = [_BASES[feature_map.kind](feature_map, schema, sales, options)] if schema.numeric else []
        if (unknown := Unknown.learn(sales)).width:
            terms.append(unknown)
        design = cls(schema, tuple(terms), options.intercept)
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

    def every_group(self, groups: Integers, values: Floats) -> Floats:
        """`values`, whose last axis follows `groups`, with zeros for the other groups that there could be."""
        levels = 0 if self.group_slot is None else len(self.schema.categorical[self.group_slot].levels)
        spread = np.zeros((*values.shape[:-1], levels + 1))
        spread[..., groups] = values
        return spread

    def by_level(self, slot: int | None, by_group: Floats, by_column: Floats) -> Floats:
        """A view of a category's entries along the last axis, the spare level's included."""
        return by_column[..., self.indicators[slot]] if slot in self.indicators else by_group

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
