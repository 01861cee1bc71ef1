"""Learning how the traits go together: over all the sales, and within the levels of the most telling features."""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from ...data.features import Schema
from ...data.values.levels import groupings
from ...frozen import Floats, Integers, Mask
from ...parallel import slices
from ...pricing.patterns import Anchor, own_traits, strain_tests
from .first_stage import FirstStage

_MOST_ANCHORS = 2
_ENOUGH_TO_CHOOSE = 8000
_IN_CACHE = 1024
# A level's mean is drawn towards its prefix's by this many sales' worth or more, and is that of at least so many.
_LEAST_PULL = 2.0
_FEWEST_IN_A_MEAN = 3
# What keeps a few sales from seeming to fix one trait by many others, as shares of a trait's variance.
_LEAST_RIDGE, _RIDGE_PER_TRAIT_A_SALE = 0.001, 0.3
# In standard deviations, no value is taken to contradict the others within this; nor one as far off as, with a
# margin, this share of the sales has one.
_LEAST_LIMIT, _MARGIN, _SHARE_STRAINED = 4.5, 1.2, 0.004
_FEWEST_TO_JUDGE = 100
# A number acts as a category, as an area's code does, if nearly all the sales have one of a few common values, and
# those explain much of the chief traits that the number's curve does not: as shares of them, and of all it explains.
_FEWEST_WITH_A_VALUE, _MOST_VALUES, _SHARE_WITH_THEM = 8, 200, 0.9
_LEAST_BEYOND_A_CURVE, _SHARE_BEYOND_A_CURVE = 0.05, 0.25


class Grouped(NamedTuple):
    """The sales by the levels of one feature."""

    slot: int | None  # among the numbers, then the categories
    codes: Integers
    groupings: list[Integers]
    own_traits: Integers = np.zeros(0, dtype=np.intp)
    knots: Floats = np.zeros(0)


def most_telling(candidates: Iterable[Grouped], offsets: Floats, chief: Floats) -> tuple[list[Grouped], list[Grouped]]:
    """Those that act as categories; and those of them whose levels explain most of the `chief` traits, in order of
    what they add to their own traits."""
    every = slice(None, None, chief.shape[1] // _ENOUGH_TO_CHOOSE + 1)
    offsets, chief = offsets[:, every], np.ascontiguousarray(chief[:, every])

    def explained(grouped: Grouped, traits: Floats) -> float:
        left = level_means(grouped._replace(codes=grouped.codes[every]), traits)[1]
        gain = np.square(traits).sum() - np.square(left).sum()
        return max(round(float(gain / (np.vdot(chief, chief) or 1.0)), 6), 0.0)

    found = []
    for grouped in candidates:
        own, whole = offsets[grouped.own_traits], explained(grouped, chief)
        beyond = explained(grouped, chief - chief @ own.T @ np.linalg.pinv(own @ own.T, 1e-9, hermitian=True) @ own)
        if not len(grouped.knots) or beyond > max(_LEAST_BEYOND_A_CURVE, _SHARE_BEYOND_A_CURVE * whole):
            found.append((whole, beyond, grouped))
    best = sorted(found, key=itemgetter(0), reverse=True)[:_MOST_ANCHORS]
    return [each[2] for each in found], [each[2] for each in sorted(best, key=itemgetter(1), reverse=True)]


def candidates(schema: Schema, first: FirstStage, rows: Integers, needs: Mask) -> Iterator[Grouped]:
    """The categories, and the numbers with a few common values. `needs` is (traits, features)."""
    inputs = first.sales.inputs.take(rows)
    for slot in first.categories.slots:
        feature, at = schema.categorical[slot], len(schema.numeric) + slot
        if len(feature.levels) > 2 and np.mean(inputs.codes[slot] >= 0) > 0.5:
            yield Grouped(at, inputs.codes[slot], groupings(feature), np.flatnonzero(own_traits(needs, at)))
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
            yield Grouped(slot, positions, [np.arange(len(knots))], np.flatnonzero(own_traits(needs, slot)), knots)


def level_means(grouped: Grouped, offsets: Floats) -> tuple[Floats, Floats]:
    """Each level's mean, shape (levels, traits); and each sale's offsets from that of its level's other sales."""
    means, left = np.zeros((len(grouped.groupings[0]), len(offsets))), np.array(offsets.T, order="C")
    codes = grouped.codes
    for groups in grouped.groupings:
        # Group 0 is that of the sales in none.
        group, count = np.append(groups, [-1, -1])[codes] + 1, int(groups.max()) + 2
        sizes = np.bincount(group, minlength=count) * (np.arange(count) > 0)
        sums = csc_array((np.ones(len(codes)), group, np.arange(len(codes) + 1)), (count, len(codes))) @ left
        pulls, sizes = _pulls(sizes, sums, np.einsum("ij,ij->j", left, left) / len(left)), sizes[:, None]
        means += (sums * (sizes >= _FEWEST_IN_A_MEAN) / (sizes + pulls))[groups + 1]
        shares = (sizes > _FEWEST_IN_A_MEAN) / (sizes - 1 + pulls)
        factors, others = 1 + shares, sums * shares
        for rows in slices(len(codes), _IN_CACHE):
            left[rows] *= factors[group[rows]]
            left[rows] -= others[group[rows]]
    return means, left.T


def _pulls(sizes: Integers, sums: Floats, variances: Floats) -> Floats:
    """For each trait, its variance within the groups over that between them: the sales' worth of a level's prior."""
    sizes, sums = sizes[sizes > 1, None], sums[sizes > 1]
    between = (np.square(sums) / sizes - variances).sum(axis=0) / max((sizes - 1).sum(), 1)
    return np.maximum(variances / np.maximum(between, 1e-6 * variances + 1e-300) - 1, _LEAST_PULL)


def learn_anchor(grouped: Grouped, means: Floats, left: Floats, variances: Floats, checked: Integers) -> Anchor:
    levels = grouped.codes[grouped.codes >= 0]
    left = left if len(levels) == len(grouped.codes) else left[:, grouped.codes >= 0]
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
