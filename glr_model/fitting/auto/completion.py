"""Learning how the traits go together, so that a model can work out those that a request leaves unknown."""

import numpy as np
from scipy.sparse import csr_array

from ...data.features import Feature
from ...data.values.levels import groupings
from ...frozen import Floats, Integers
from ...pricing.completion import Completer, Completion
from ...pricing.patterns import Anchor, strain_tests
from .correction import learn_correction
from .first_stage import Stages
from .settings import Settings

_MOST_ANCHORS = 4
_TRAITS_COMPARED = 16
_MOST_SALES = 40_000
# A level's mean is drawn towards its prefix's by this many sales' worth, and is that of at least so many sales.
_PULL = 2.0
_FEWEST_IN_A_MEAN = 3
# What keeps a few sales from seeming to fix one trait by many others, as shares of a trait's variance.
_LEAST_RIDGE, _RIDGE_PER_TRAIT_A_SALE = 0.001, 0.3
# In standard deviations, no value is taken to contradict the others within this; nor one as far off as, with a
# margin, this share of the sales has one.
_LEAST_LIMIT, _MARGIN, _SHARE_STRAINED = 4.5, 1.2, 0.004
_FEWEST_TO_JUDGE = 100


def learn_completion(settings: Settings, stages: Stages) -> Completion:
    first, schema = stages.first, settings.schema
    placed = np.flatnonzero(~np.isnan(first.sales.inputs.numbers[[*first.coordinates]]).any(axis=0))
    rows = placed if len(placed) > len(first.sales) / 20 else np.arange(len(first.sales))
    rows = rows[:: len(rows) // _MOST_SALES + 1]
    values, codes, layout = first.values[:, rows], first.sales.inputs.codes[:, rows], first.traits.layout
    mean, variances = values.mean(axis=1), np.square(np.where(first.spreads > 0, first.spreads, 1.0))
    offsets, checked = values - mean[:, None], np.r_[layout.warps, layout.location.start + 1 : layout.location.stop]
    whole = _anchor(None, mean[None], offsets, np.zeros(len(rows), dtype=np.intp), variances, checked)
    interactions = stages.estimates[rows] - first.shares @ values
    slopes = first.shares + np.linalg.solve(whole.covariance, offsets @ interactions / len(rows))

    # A category is as telling as the share that it explains of the traits that say most of the estimate.
    matter = np.abs(whole.covariance @ slopes) / variances
    matter /= (matter * np.sqrt(variances)).max() or 1.0
    chief = np.argsort(-(matter * np.sqrt(variances)).round(7), kind="stable")[:_TRAITS_COMPARED]
    unexplained = {
        slot: np.square(_level_means(feature, codes[slot], offsets[chief] * matter[chief, None])[1]).mean().round(7)
        for slot in first.categories.slots
        if len((feature := schema.categorical[slot]).levels) > 2 and np.mean(codes[slot] >= 0) > 0.5
    }
    anchors, means = [], dict[int | None, Floats]({None: values - offsets})
    for slot in sorted(unexplained, key=unexplained.__getitem__)[:_MOST_ANCHORS]:
        (of_levels, left), known = _level_means(schema.categorical[slot], codes[slot], offsets), codes[slot] >= 0
        anchors.append(_anchor(slot, of_levels + mean, left[:, known], codes[slot, known], variances, checked))
        means[slot] = values - left
    completion = Completion(
        intercept=first.intercept,
        is_exact=stages.is_exact,
        shares=first.shares,
        slopes=slopes,
        anchors=[*anchors, whole],
        checked=checked,
        correction=None,
    )
    correction = learn_correction(Completer(schema, stages.predictor, completion), stages, rows, means, settings.seed)
    return completion.with_fields(correction=correction)


def _level_means(feature: Feature, codes: Integers, offsets: Floats) -> tuple[Floats, Floats]:
    """Each level's mean, shape (levels, traits); and each sale's offsets from that of its level's other sales."""
    means, left = np.zeros((len(feature.levels), len(offsets))), np.ascontiguousarray(offsets.T)
    for groups in groupings(feature):
        # Group 0 is that of the sales in none.
        group, count = np.append(groups, [-1, -1])[codes] + 1, int(groups.max()) + 2
        sizes = np.bincount(group, minlength=count) * (np.arange(count) > 0)
        sums = csr_array((np.ones(len(codes)), (group, np.arange(len(codes)))), (count, len(codes))) @ left
        means += (sums * ((sizes >= _FEWEST_IN_A_MEAN) / (sizes + _PULL))[:, None])[groups + 1]
        left = left - (sums[group] - left) * ((sizes > _FEWEST_IN_A_MEAN) / (sizes - 1 + _PULL))[group, None]
    return means, left.T


def _anchor(
    slot: int | None, means: Floats, left: Floats, levels: Integers, variances: Floats, checked: Integers
) -> Anchor:
    traits, count = left.shape
    covariance = left @ left.T / count + np.diag(variances * (_LEAST_RIDGE + _RIDGE_PER_TRAIT_A_SALE * traits / count))
    factors = np.ones((len(checked), len(means)))
    for factor, row in zip(factors, checked, strict=True):
        # Where a level all but fixes a trait, as a zip code does the place, levels differ much in how closely.
        if covariance[row, row] < 0.3 * variances[row]:
            squares = np.bincount(levels, np.square(left[row]) / covariance[row, row], len(means))
            factor[:] = np.sqrt((np.bincount(levels, minlength=len(means)) + 10) / (squares + 10))
    strains = np.abs(strain_tests(covariance[np.ix_(checked, checked)]) @ (left[checked] * factors[:, levels]))
    usual = np.quantile(strains, 1 - _SHARE_STRAINED / max(len(checked), 1), axis=1, method="higher")
    return Anchor(
        slot=slot,
        means=means,
        covariance=covariance,
        checks=np.array([means.T[checked], factors]),
        limits=np.maximum(_MARGIN * usual, _LEAST_LIMIT) * (1 + _FEWEST_TO_JUDGE / count),
    )
