"""Learning how the traits go together, so that a model can work out those that a request leaves unknown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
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

_MOST_ANCHORS = 6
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
    own_traits: list[int]
    knots: Floats = np.zeros(0)


def learn_completion(settings: Settings, stages: Stages) -> Completion:
    first, schema = stages.first, settings.schema
    placed = np.flatnonzero(~np.isnan(first.sales.inputs.numbers[[*first.coordinates]]).any(axis=0))
    rows = placed if len(placed) > len(first.sales) / 20 else np.arange(len(first.sales))
    rows = rows[:: len(rows) // _MOST_SALES + 1]
    values, layout = first.values[:, rows], first.traits.layout
    mean, variances = values.mean(axis=1), np.square(np.where(first.spreads > 0, first.spreads, 1.0))
    offsets, checked = values - mean[:, None], np.r_[layout.warps, layout.location.start + 1 : layout.location.stop]
    whole = _anchor(_Grouped(None, np.zeros(len(rows), dtype=np.intp), [], []), mean[None], offsets, variances, checked)
    interactions = stages.estimates[rows] - first.shares @ values
    slopes = first.shares + np.linalg.solve(whole.covariance, offsets @ interactions / len(rows))

    # The chief traits are those that say most of the estimate.
    matter = np.abs(whole.covariance @ slopes) / variances
    matter /= (matter * np.sqrt(variances)).max() or 1.0
    chief = np.argsort(-(matter * np.sqrt(variances)).round(7), kind="stable")[:_TRAITS_COMPARED]
    anchors, means = [], dict[int | None, Floats]({None: values - offsets})
    for grouped in _most_telling(_candidates(schema, first, rows), offsets, offsets[chief] * matter[chief, None]):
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


def _most_telling(candidates: Iterable[_Grouped], offsets: Floats, chief: Floats) -> list[_Grouped]:
    """Those whose levels explain most of the `chief` traits, in order of what they add to their own traits."""

    def explained(grouped: _Grouped, traits: Floats) -> float:
        gain = np.square(traits).mean() - np.square(_level_means(grouped, traits)[1]).mean()
        return max(round(float(gain / (np.square(chief).mean() or 1.0)), 6), 0.0)

    found = []
    for grouped in candidates:
        own = offsets[grouped.own_traits]
        beyond = explained(grouped, chief - chief @ own.T @ np.linalg.pinv(own @ own.T, 1e-9, hermitian=True) @ own)
        if not len(grouped.knots) or beyond > _SHARE_BEYOND_A_CURVE:
            found.append((explained(grouped, chief), beyond, grouped))
    best = sorted(found, key=itemgetter(0), reverse=True)[:_MOST_ANCHORS]
    return [grouped for *_, grouped in sorted(best, key=itemgetter(1), reverse=True)]


def _candidates(schema: Schema, first: FirstStage, rows: Integers) -> Iterator[_Grouped]:
    inputs, own_traits = first.sales.inputs.take(rows), defaultdict[tuple[int, ...], list[int]](list)
    for row, (numbers, codes) in enumerate(first.traits.reads):
        own_traits[*numbers, *(len(schema.numeric) + slot for slot in codes)].append(row)
    for slot in first.categories.slots:
        feature, at = schema.categorical[slot], len(schema.numeric) + slot
        if len(feature.levels) > 2 and np.mean(inputs.codes[slot] >= 0) > 0.5:
            yield _Grouped(at, inputs.codes[slot], groupings(feature), own_traits[at,])
    for slot in first.traits.curves.slots:
        values, counts = np.unique(numbers := inputs.numbers[slot], return_counts=True)
        knots = values[(counts >= _FEWEST_WITH_A_VALUE) & ~np.isnan(values)]
        may_be_a_code = slot not in first.coordinates and not schema.numeric[slot].often_blank
        if (
            may_be_a_code
            and 2 < len(knots) <= _MOST_VALUES
            and np.mean(common := np.isin(numbers, knots)) > _SHARE_WITH_THEM
        ):
            positions = np.where(common, knots.searchsorted(numbers), -1)
            yield _Grouped(slot, positions, [np.arange(len(knots))], own_traits[slot,], knots)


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
