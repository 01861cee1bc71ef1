"""h(x)ᵀw: the one implementation of prediction."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from ..data.sales import Inputs
from ..frozen import Array, Floats, Frozen
from ..parallel import in_order, slices
from . import AnyTerm, Categories
from .base import Effect
from .traits import OnTraits

BLOCK_ROWS = 2048
_FEW_COLUMNS = 32


class Predictor(Frozen):
    terms: tuple[AnyTerm, ...]
    weights: tuple[Array, ...]  # one vector per term
    intercept: float

    @classmethod
    def of(cls, terms: Sequence[AnyTerm], weights: Floats) -> Self:
        """From the intercept and then each term's weights, end to end."""
        intercept, *parts = np.split(weights, np.cumsum([1, *(term.width for term in terms)])[:-1])
        return cls(terms=terms, weights=parts, intercept=intercept[0])

    @model_validator(mode="after")
    def _has_a_weight_per_column(self) -> Self:
        if [part.shape for part in self.weights] != [(term.width,) for term in self.terms]:
            raise ValueError("the weights do not match the terms")
        return self

    def __call__(self, inputs: Inputs) -> Floats:
        """Shape (n,), on the scale that was fitted: the logarithm's, for a log target."""
        count = len(inputs)
        if count > self._block_rows:
            blocks = slices(count, self._block_rows)
            # A named map prices a block in less time than it takes to hand it to a thread.
            is_slow = any(isinstance(term, OnTraits) for term in self.terms)
            return np.concatenate([*in_order(lambda rows: self(inputs.take(rows)), blocks, is_large=is_slow)])
        total = np.empty(count)
        total.fill(self.intercept)
        for effect in self.effects:
            total += effect(inputs)
        return total

    def __getstate__(self) -> dict[str, object]:
        # The cached effects are closures, which do not pickle.
        return super().__getstate__() | {"__dict__": {name: getattr(self, name) for name in type(self).model_fields}}

    @cached_property
    def _block_rows(self) -> int:
        """More where the columns are few, and still stay in the cache. A category's are never spelled out."""
        columns = sum(term.width for term in self.terms if not isinstance(term, Categories))
        return BLOCK_ROWS * (4 if columns <= _FEW_COLUMNS else 1)

    @cached_property
    def effects(self) -> list[Effect]:
        return [term.effect(weights) for term, weights in zip(self.terms, self.weights, strict=True)]
