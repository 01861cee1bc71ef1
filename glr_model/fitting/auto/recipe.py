"""The stages of `auto`, in order. Each is fitted to what the ones before it leave, so h is learned from the prices."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...data.sales import Sales
from ...frozen import Floats, Integers
from ...progress import Progress, no_progress
from ...terms.predictor import Predictor
from ...terms.traits import OnTraits
from .additive import Additive
from .first_stage import FirstStage
from .interactions import with_bumps
from .neighbours import with_neighbours
from .network import with_network
from .settings import Settings

# With fewer sales, a network learns too much of their noise.
_FEWEST_FOR_A_NETWORK = 4000


@dataclass(frozen=True)
class Stages:
    first: FirstStage
    predictor: Predictor
    # The networks test themselves. Bumps must be refitted to be tested.
    held_out_rows: Integers = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    held_out: Floats = field(default_factory=lambda: np.zeros(0))

    @cached_property
    def estimates(self) -> Floats:
        """Of the training sales, none of which is its own neighbour."""
        term, values = self.predictor.terms[-1], self.first.values
        assert isinstance(term, OnTraits)
        interactions = term.total(self.predictor.weights[-1][: term.bases])
        return self.predictor.intercept + self.first.shares @ values + interactions(term.points(values))


def fit_stages(settings: Settings, sales: Sales, progress: Progress = no_progress) -> Stages:
    """`sales` are distinct, and on the fitted scale."""
    progress(0.0, "Fitting each feature's effect")
    first = FirstStage.of(settings, Additive.learn(settings, sales))
    progress(0.25, "Learning from neighbouring sales")
    first = with_neighbours(settings, first)
    progress(0.45, "Learning how features interact")
    if sales.unit.max() >= _FEWEST_FOR_A_NETWORK and np.isfinite(first.additive.trust.threshold) and settings.intercept:
        return Stages(*with_network(settings, first))
    return Stages(first, with_bumps(settings, first))


def distinct(sales: Sales, log_target: bool) -> Sales:
    """On the fitted scale and in their own order, with identical rows merged and the weights averaging 1.

    A copy of a sale is no new evidence. Counted as such, it would prove that prices have no noise. Each one's `row`
    is its position among `sales`.
    """
    copy_of = replace(sales, group=None).unit
    weight, first = np.bincount(copy_of, sales.weight), np.unique(copy_of, return_index=True)[1]
    return replace(sales.take(first).on_scale(log_target), weight=weight / weight.mean(), row=first)
