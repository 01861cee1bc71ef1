"""The stages of `auto`, in order. Each is fitted to what the ones before it leave, so h is learned from the prices."""

from dataclasses import replace

import numpy as np

from ...data.sales import Sales
from ...progress import Progress, no_progress
from .additive import Additive
from .first_stage import FirstStage, Stages
from .interactions import with_bumps
from .neighbours import with_neighbours
from .network import with_network
from .settings import Settings

# With fewer sales, a network learns too much of their noise.
_FEWEST_FOR_A_NETWORK = 4000


def fit_stages(settings: Settings, sales: Sales, progress: Progress = no_progress) -> Stages:
    """`sales` are distinct, and on the fitted scale."""
    progress(0.0, "Fitting each feature's effect")
    first = FirstStage.of(settings, Additive.learn(settings, sales))
    progress(0.25, "Learning from neighbouring sales")
    first = with_neighbours(settings, first)
    progress(0.45, "Learning how features interact")
    if sales.unit.max() >= _FEWEST_FOR_A_NETWORK and np.isfinite(first.additive.trust.threshold) and settings.intercept:
        return with_network(settings, first)
    return with_bumps(settings, first)


def distinct(sales: Sales, log_target: bool) -> Sales:
    """On the fitted scale and in their own order, with identical rows merged and the weights averaging 1.

    A copy of a sale is no new evidence. Counted as such, it would prove that prices have no noise. Each one's `row`
    is its position among `sales`.
    """
    copy_of = replace(sales, group=None).unit
    weight, first = np.bincount(copy_of, sales.weight), np.unique(copy_of, return_index=True)[1]
    return replace(sales.take(first).on_scale(log_target), weight=weight / weight.mean(), row=first)
