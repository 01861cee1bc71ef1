"""From a named feature map to its terms, and from rows to blocks of h(x)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..data.features import Schema
from ..data.sales import Inputs, Sales, Training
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
# Each row costs the square of the dense columns.
_MOST_INDICATORS = 400
# Big-endian, so that combinations sort by their first level.
_LEVEL = ">i4"


@dataclass(frozen=True)
class Design:
    """h(x) as the solver sees it.

    The category with most levels is never spelled out as columns: the solver *eliminates* it. Its levels are
    *groups*, each with an intercept of its own; with no category, all rows form one group. The *dense* columns are
    the numeric terms', then an indicator per level of the other categories. Where those would be many, every
    category is eliminated, and a group is a combination of levels. Every category has one spare level, after its real
    ones, for the training rows where it was blank.
    """

    schema: Schema
    terms: tuple[AnyTerm, ...]
    intercept: bool
    combinations: NDArray[np.void] | None = None  # the groups, in order, if every category is eliminated

    @classmethod
    def learn(cls, training: Training, feature_map: NamedMap, options: EstimatorOptions, limits: Limits) -> "Design":
        schema, sales = training.schema, training.sales
        if isinstance(feature_map, ProjectionsMap) and schema.numeric:
            _check_width(feature_map.count or 0, limits)
        terms = [_BASES[feature_map.kind](feature_map, schema, sales, options)] if schema.numeric else []
        if (unknown := Unknown.learn(sales)).width:
            terms.append(unknown)
        design = cls(schema, tuple(terms), options.intercept)
        _check_width(design.width, limits)
        # Combinations grow with the rows, which a streamed fit must not hold.
        if design.width - design.numeric_width <= _MOST_INDICATORS or training.shards:
            return design
        return replace(design, combinations=np.unique(design._combinations(sales.inputs)))

    @cached_property
    def eliminated(self) -> list[int]:
        """The categories' slots, the widest first."""
        return self._by_width[:1] if self.combinations is None else self._by_width

    @cached_property
    def spans(self) -> dict[int, slice]:
        """By slot, where each category's weights are: among the dense columns' or, if it is eliminated, after them."""
        spans, start = {}, self.numeric_width
        for slot in (*self._by_width[len(self.eliminated) :], *self.eliminated):
            spans[slot] = slice(start, start := start + self._sizes[slot])
        return spans

    @cached_property
    def indicators(self) -> dict[int, slice]:
        return {slot: span for slot, span in self.spans.items() if slot not in self.eliminated}

    @cached_property
    def numeric_width(self) -> int:
        return sum(term.width for term in self.terms)

    @cached_property
    def width(self) -> int:
        """Of the dense columns."""
        return self.numeric_width + sum(self._sizes[slot] for slot in self.indicators)

    @cached_property
    def n_effects(self) -> int:
        """The eliminated levels, and the intercept."""
        return sum(self._sizes[slot] for slot in self.eliminated) + 1

    @property
    def n_factorised(self) -> int:
        """The weights whose cube a solution costs: all but the widest category's."""
        return self.numeric_width + sum(sorted(self._sizes)[:-1])

    @property
    def block_rows(self) -> int:
        """Few enough that a block stays in the cache, yet enough that wide ones keep BLAS busy."""
        return max(_BLOCK_VALUES // (self.width + 1), 2048)

    def groups(self, inputs: Inputs) -> Integers:
        """Of training rows."""
        if self.combinations is not None:
            return self.combinations.searchsorted(self._combinations(inputs))
        return self.levels(inputs)[0] if self.eliminated else np.zeros(len(inputs), dtype=np.intp)

    def levels(self, inputs: Inputs, slots: list[int] | None = None) -> Integers:
        """Shape (slots, n), by default of the eliminated categories."""
        slots = self.eliminated if slots is None else slots
        codes = inputs.codes[slots]
        return np.where(codes < 0, np.array(self._sizes, dtype=np.intp)[slots, None] - 1, codes)

    def levels_of(self, groups: Integers) -> Integers:
        """Shape (eliminated, g)."""
        if self.combinations is None:
            return groups[None][: len(self.eliminated)]
        return self.combinations[groups].view(_LEVEL).reshape(len(groups), -1).T.astype(np.intp)

    def block(self, sales: Sales) -> Floats:
        """The dense columns with the target beneath them: shape (width + 1, n)."""
        block, start = np.empty((self.width + 1, len(sales))), 0
        for term in self.terms:
            block[start : start + term.width] = term.columns(sales.inputs)
            start += term.width
        block[start:-1] = 0
        for slot, span in self.indicators.items():
            block[span.start + self.levels(sales.inputs, [slot])[0], np.arange(len(sales))] = 1
        block[-1] = sales.target
        return block

    def _combinations(self, inputs: Inputs) -> NDArray[np.void]:
        levels = self.levels(inputs, self._by_width).T.astype(_LEVEL, order="C")
        return levels.view(f"V{levels.shape[1] * levels.itemsize}")[:, 0]

    @cached_property
    def _sizes(self) -> list[int]:
        return [len(feature.levels) + 1 for feature in self.schema.categorical]

    @cached_property
    def _by_width(self) -> list[int]:
        return sorted(range(len(self._sizes)), key=lambda slot: -self._sizes[slot])


def _check_width(width: int, limits: Limits) -> None:
    if width > limits.max_weights:
        raise TooLarge(
            f"This feature map needs {f'{width:,}' if width < 1e15 else 'far too many'} weights, past the limit "
            f"max_weights = {limits.max_weights:,}. Use a lower degree, fewer features, or the map 'auto'."
        )
