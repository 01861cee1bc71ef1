"""Learning how the traits go together, so that a model can work out those that a request leaves unknown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...data.features import Schema
from ...data.values.levels import groupings
from ...frozen import Floats, Integers
from ...pricing.completion import Completer, Completion
from ...pricing.patterns import Anchor, strain_tests
from .correction import learn_correction
from .first_stage import FirstStage, Stages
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
# A number acts as a category, as an area's code does, if nearly all the sales have one of a few common values, and
# those explain this share of the chief traits beyond what the number's own curve does.
_FEWEST_WITH_A_VALUE, _MOST_VALUES, _SHARE_WITH_THEM, _SHARE_BEYOND_A_CURVE = 8, 200, 0.9, 0.05


class _Grouped(NamedTuple):
    """The sales by the levels of one feature."""

    slot: int | None  # among the numbers, then the categories
    codes: Integers
    groupings: list[Integers]
    knots: Floats = np.zeros(0)
    own_traits: Sequence[int] = ()


def learn_completion(settings: Settings, stages: Stages) -> Completion:
    first, schema = stages.first, settings.schema
    placed = np.flatnonzero(~np.isnan(first.sales.inputs.numbers[[*first.coordinates]]).any(axis=0))
    rows = placed if len(placed) > len(first.sales) / 20 else np.arange(len(first.sales))
    rows = rows[:: len(rows) // _MOST_SALES + 1]
    values, layout = first.values[:, rows], first.traits.layout
    mean, variances = values.mean(axis=1), np.square(np.where(first.spreads > 0, first.spreads, 1.0))
    offsets, checked = values - mean[:, None], np.r_[layout.warps, layout.location.start + 1 : layout.location.stop]
    whole = _anchor(_Grouped(None, np.zeros(len(rows), dtype=np.intp), []), mean[None], offsets, variances, checked)
    interactions = stages.estimates[rows] - first.shares @ values
    slopes = first.shares + np.linalg.solve(whole.covariance, offsets @ interactions / len(rows))

    # A category is as telling as the share that it explains of the traits that say most of the estimate.
    matter = np.abs(whole.covariance @ slopes) / variances
    matter /= (matter * np.sqrt(variances)).max() or 1.0
    chief = np.argsort(-(matter * np.sqrt(variances)).round(7), kind="stable")[:_TRAITS_COMPARED]
    anchors, means = [], dict[int | None, Floats]({None: values - offsets})
    for grouped in _most_telling(schema, first, rows, offsets, offsets[chief] * matter[chief, None]):
        of_levels, left = _level_means(grouped, offsets)
        anchors.append(_anchor(grouped, of_levels + mean, left, variances, checked))
        means[grouped.slot] = values - left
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


def _most_telling(schema: Schema, first: FirstStage, rows: Integers, offsets: Floats, chief: Floats) -> list[_Grouped]:
    inputs, whole = first.sales.inputs.take(rows), np.square(chief).mean()
    found = []
    for slot in first.categories.slots:
        if len((feature := schema.categorical[slot]).levels) > 2 and np.mean(inputs.codes[slot] >= 0) > 0.5:
            grouped = _Grouped(len(schema.numeric) + slot, inputs.codes[slot], groupings(feature))
            found.append((np.square(_level_means(grouped, chief)[1]).mean(), grouped))
    for slot in first.traits.curves.slots:
        if slot in first.coordinates or schema.numeric[slot].often_blank:
            continue
        values, counts = np.unique(numbers := inputs.numbers[slot], return_counts=True)
        knots = values[(counts >= _FEWEST_WITH_A_VALUE) & ~np.isnan(values)]
        if not 2 < len(knots) <= _MOST_VALUES or (common := np.isin(numbers, knots)).mean() < _SHARE_WITH_THEM:
            continue
        own = [
            row for row, reads in enumerate(first.traits.reads) if [*reads.numbers] == [slot] and not len(reads.codes)
        ]
        grouped = _Grouped(slot, np.where(common, knots.searchsorted(numbers), -1), [np.arange(len(knots))], knots, own)
        beyond_curve = chief - np.linalg.lstsq(offsets[own].T, chief.T, rcond=1e-6)[0].T @ offsets[own]
        gain = np.square(beyond_curve).mean() - np.square(_level_means(grouped, beyond_curve)[1]).mean()
        if gain > _SHARE_BEYOND_A_CURVE * whole:
            found.append((whole - gain, grouped))
    return [grouped for _, grouped in sorted(found, key=lambda each: each[0].round(7))[:_MOST_ANCHORS]]


def _level_means(grouped: _Grouped, offsets: Floats) -> tuple[Floats, Floats]:
    """Each level's mean, shape (levels, traits); and each sale's offsets from that of its level's other sales."""
    means, left = np.zeros((len(grouped.groupings[0]), len(offsets))), np.ascontiguousarray(offsets.T)
    codes = grouped.codes
    for groups in grouped.groupings:
        # Group 0 is that of the sales in none.
        group, count = np.append(groups, [-1, -1])[codes] + 1, int(groups.max()) + 2
        sizes = np.bincount(group, minlength=count) * (np.arange(count) > 0)
        sums = csr_array((np.ones(len(codes)), (group, np.arange(len(codes)))), (count, len(codes))) @ left
        means += (sums * ((sizes >= _FEWEST_IN_A_MEAN) / (sizes + _PULL))[:, None])[groups + 1]
        left = left - (sums[group] - left) * ((sizes > _FEWEST_IN_A_MEAN) / (sizes - 1 + _PULL))[group, None]
    return means, left.T


def _anchor(grouped: _Grouped, means: Floats, left: Floats, variances: Floats, checked: Integers) -> Anchor:
    left, levels = left[:, grouped.codes >= 0], grouped.codes[grouped.codes >= 0]
    traits, count = left.shape
    covariance = left @ left.T / count + np.diag(variances * (_LEAST_RIDGE + _RIDGE_PER_TRAIT_A_SALE * traits / count))
    factors = np.ones((len(checked), len(means)))
    for factor, row in zip(factors, checked, strict=True):
        # Where a level all but fixes a trait, as a zip code does the place, levels differ much in how closely.
        if covariance[row, row] < 0.3 * variances[row]:
            squares = np.bincount(levels, np.square(left[row]) / covariance[row, row], len(means))
            factor[:] = np.sqrt((np.bincount(levels, minlength=len(means)) + 10) / (squares + 10))
    # A number cannot contradict itself.
    factors[np.isin(checked, grouped.own_traits)] = 0
    strains = np.abs(strain_tests(covariance[np.ix_(checked, checked)]) @ (left[checked] * factors[:, levels]))
    usual = np.quantile(strains, 1 - _SHARE_STRAINED / max(len(checked), 1), axis=1, method="higher")
    return Anchor(
        slot=grouped.slot,
        knots=grouped.knots,
        means=means.T.copy(),
        covariance=covariance,
        checks=np.array([means.T[checked], factors]),
        limits=np.maximum(_MARGIN * usual, _LEAST_LIMIT) * (1 + _FEWEST_TO_JUDGE / count),
    )
