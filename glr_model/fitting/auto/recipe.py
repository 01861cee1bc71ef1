"""The steps of `auto`, in order: the additive fit, interactions, one pass for the weights, then the leftovers."""

from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from ...data.sales import Sales, Training
from ...frozen import Integers
from ...progress import Progress
from ...terms.predictor import Predictor
from .additive import Additive, Settings
from .centres import process_shape
from .design import Design, Gram, extended
from .evidence import solve, tune
from .interactions import learn_interactions
from .levels import narrow_and_wide, plus_wide
from .neighbours import krige, learn_likeness
from .trust import LENIENT, Trust

# Terms are learned from this many sales at most, and no more are kept as neighbours.
SAMPLE_ROWS = 50_000
_ROUNDS = 3


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor  # from all the sales
    trial: Predictor  # from all but those held out


def fit_recipe(training: Training, held: Integers, settings: Settings, progress: Progress) -> Fitted:
    """The `held` rows of `training.sales` shape no term, and join only the final predictor's weights."""
    seed, everything = settings.seed, distinct(training.sales, settings.log_target)
    kept = distinct(training.sales.take(np.delete(np.arange(len(training.sales)), held)), settings.log_target)
    sample = kept.take(kept.sample(SAMPLE_ROWS, seed))

    progress(0.0, "Fitting each feature's effect")
    additive = Additive.learn(settings, sample)
    progress(0.15, "Learning how features interact")
    design = additive.design
    if interactions := learn_interactions(additive, sample, seed):
        design = design.plus(interactions, [process_shape("interactions", interactions.bumps, interactions.centres, 1)])
        settings.check(design)

    progress(0.35, "Solving for the weights")
    unit_weight = training.sales.weight.sum() / len(everything)
    summarise = partial(_summarise, design, additive, settings.log_target, unit_weight)
    gram = training.map_reduce(summarise, add)
    strengths = tune(design, gram, _ROUNDS, settings.ridge, additive.tuning.strengths).strengths
    final = solve(design, gram, strengths)
    trial = solve(design, gram - summarise(training.sales.take(held)), strengths) if len(held) else final

    progress(0.7, "Learning from neighbouring sales")
    likeness = learn_likeness(settings.schema, additive, _leftovers(trial, kept, settings)[1], seed)

    def finished(predictor: Predictor, sales: Sales) -> Predictor:
        predictor, residuals = _leftovers(predictor, sales, settings)
        return extended(predictor, krige(likeness, residuals, seed), np.ones(1)) if likeness else predictor

    predictor = finished(final, everything)
    return Fitted(predictor, finished(trial, kept) if len(held) else predictor)


def distinct(sales: Sales, log_target: bool) -> Sales:
    """On the fitted scale, with identical rows merged and the weights averaging 1.

    A copy of a sale is no new evidence. Counted as such, it would prove that prices have no noise.
    """
    copy_of = replace(sales, group=None).unit
    weight = np.bincount(copy_of, sales.weight)
    sales = sales.take(np.unique(copy_of, return_index=True)[1])
    return replace(sales.on_scale(log_target), weight=weight / weight.mean())


def _summarise(design: Design, additive: Additive, log_target: bool, unit_weight: float, sales: Sales) -> Gram:
    sales = replace(sales.on_scale(log_target), weight=sales.weight / unit_weight)
    return design.gram(sales.inputs, *additive.adjusted(sales), sales.weight.sum())


def _leftovers(predictor: Predictor, sales: Sales, settings: Settings) -> tuple[Predictor, Sales]:
    """`predictor` with the wide categories, and a sample of the sales with their residuals and trusted weights."""
    schema = settings.schema
    predictor = plus_wide(schema, predictor, sales, narrow_and_wide(schema)[1])
    sample = sales.take(sales.sample(SAMPLE_ROWS, settings.seed))
    estimates = predictor(sample.inputs)
    # A large residual may be just what a sale shares with its neighbours.
    trust = Trust.learn(estimates, sample, LENIENT)(estimates, sample.target)
    return predictor, replace(sample, target=sample.target - estimates, weight=sample.weight * trust)
