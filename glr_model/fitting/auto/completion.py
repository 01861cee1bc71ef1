"""Learning how the traits go together, so that a model can work out those that a request leaves unknown."""

from typing import Any

import numpy as np

from ...data.features import Feature
from ...data.values.levels import groupings
from ...frozen import Floats, Integers, Mask
from ...pricing.completion import Anchor, Completer, Completion, strain_tests
from ...terms.traits import OnTraits
from .recipe import Stages
from .settings import Settings

_MOST_ANCHORS = 4
_MOST_SALES = 40_000
# A level's mean is drawn towards its prefix's by this many sales' worth, and is that of at least so many sales.
_PULL = 2.0
_FEWEST_IN_A_MEAN = 3
_PATTERNS_TRIED, _SALES_TRIED = 24, 400
# In standard deviations, no true value is taken to contradict the others within this; nor one as far off as, with a
# margin, this share of the sales has one.
_LEAST_LIMIT, _MARGIN, _SHARE_STRAINED = 4.5, 1.2, 0.004
_FEWEST_TO_JUDGE = 100


def learn_completion(settings: Settings, stages: Stages) -> Completion:
    first, schema, term = stages.first, settings.schema, stages.predictor.terms[-1]
    assert isinstance(term, OnTraits)
    rows = np.flatnonzero(~np.isnan(first.sales.inputs.numbers[[*first.coordinates]]).any(axis=0))
    rows = rows if len(rows) > len(first.sales) / 20 else np.arange(len(first.sales))
    rows = rows[first.sales.take(rows).sample(_MOST_SALES, settings.seed)]
    values, codes, fitted = first.values[:, rows], first.sales.inputs.codes[:, rows], stages.estimates[rows]
    sizes = np.where(first.spreads > 0, first.spreads, 1.0)
    # What keeps a few sales from seeming to fix one trait by many others.
    ridge = np.diag(np.square(sizes)) * (0.001 + 0.3 * len(values) / len(rows))
    layout, mean = first.traits.layout, values.mean(axis=1)
    checked = np.r_[layout.warps, layout.location.start + 1 : layout.location.stop]

    offsets = values - mean[:, None]
    whole = _anchor(None, mean[None], offsets, np.zeros(len(rows), dtype=np.intp), ridge, checked)
    residuals = fitted - first.shares @ values
    slopes = first.shares + np.linalg.solve(whole.covariance, offsets @ (residuals - residuals.mean()) / len(rows))
    # A category is as telling as the share that it explains of the traits that matter.
    matter, candidates = np.abs(whole.covariance @ slopes) / np.square(sizes), list[tuple[Any, ...]]()
    for slot in first.categories.slots:
        if len(schema.categorical[slot].levels) > 2 and (known := codes[slot] >= 0).sum() > len(rows) / 2:
            means, left = _level_means(
                schema.categorical[slot],
                codes[slot, known],
                (matter[:, None] * offsets)[:, known][np.argsort(-matter * sizes)[:16]],
            )
            candidates.append((np.float32(np.square(left).mean()), len(candidates), slot, known))
    anchors = []
    for _, _, slot, known in sorted(candidates)[:_MOST_ANCHORS]:
        means, left = _level_means(schema.categorical[slot], codes[slot, known], offsets[:, known])
        anchors.append(_anchor(slot, means + mean, left, codes[slot, known], ridge, checked, sizes))
    plain = {"estimates": np.zeros(1), "shifts": np.zeros(1), "spreads": np.ones(1)}
    completion = Completion(shares=first.shares, slopes=slopes, anchors=[*anchors, whole], checked=checked, **plain)
    completer = Completer(schema, stages.predictor, completion)
    errors = first.sales.target[rows] - fitted
    return completion.with_fields(**_calibration(completer, values, codes, fitted, errors, settings.seed))


def _level_means(feature: Feature, codes: Integers, offsets: Floats) -> tuple[Floats, Floats]:
    """Each level's mean, shape (levels, traits); and each sale's offsets from that of its level's other sales."""
    from scipy.sparse import csr_array

    means, left = np.zeros((len(feature.levels), len(offsets))), offsets.T
    for groups in groupings(feature):
        group, count = groups[codes] + 1, int(groups.max()) + 2
        sizes = np.bincount(group, minlength=count) * (np.arange(count) > 0)
        sums = csr_array((np.ones(len(codes)), (group, np.arange(len(codes)))), (count, len(codes))) @ left
        means += (sums * ((sizes >= _FEWEST_IN_A_MEAN) / (sizes + _PULL))[:, None])[groups + 1]
        left = left - (sums[group] - left) * ((sizes > _FEWEST_IN_A_MEAN) / (sizes - 1 + _PULL))[group, None]
    return means, left.T


def _anchor(
    slot: int | None,
    means: Floats,
    left: Floats,
    levels: Integers,
    ridge: Floats,
    checked: Integers,
    sizes: Floats | None = None,
) -> Anchor:
    covariance, count = left @ left.T / left.shape[1] + ridge, left.shape[1]
    scales = np.ones((len(means), len(checked)))
    for column, row in enumerate(checked if sizes is not None else ()):
        # Where a level all but fixes a trait, as a zip code does the place, levels differ much in how closely.
        if covariance[row, row] < 0.3 * sizes[row] ** 2:  # type: ignore[index]
            squares, sales = (
                np.bincount(levels, each, len(means)) for each in (np.square(left[row]) / covariance[row, row], None)
            )
            scales[:, column] = np.sqrt((squares + 10) / (sales + 10))
    strains = np.abs(strain_tests(covariance[np.ix_(checked, checked)]) @ (left[checked] / scales[levels].T))
    usual = np.quantile(strains, 1 - _SHARE_STRAINED / max(len(checked), 1), axis=1, method="higher")
    limits = np.maximum(_MARGIN * usual, _LEAST_LIMIT) * (1 + _FEWEST_TO_JUDGE / count)
    return Anchor(slot=slot, means=means.astype(np.float32), covariance=covariance, scales=scales, limits=limits)


def _calibration(
    completer: Completer, values: Floats, codes: Integers, fitted: Floats, errors: Floats, seed: int
) -> dict[str, Floats]:
    """By hiding features of sales at random, and seeing how far their estimates move."""
    random, found = np.random.default_rng(seed), []
    for unknown in _trial_patterns(completer, random):
        pattern = completer.pattern(unknown.tobytes())
        rows = random.permutation(len(fitted))[:_SALES_TRIED]
        rows = rows if pattern.anchor.slot is None else rows[codes[pattern.anchor.slot, rows] >= 0]
        if pattern.deviation > 1e-9 * (np.ptp(fitted) or np.inf):
            partial = completer.of_traits(values[:, rows], codes[:, rows], [(pattern, slice(None))]).fitted
            found.append([partial, fitted[rows] - partial, errors[rows], np.full(len(rows), pattern.deviation)])
    if not found:
        return {}
    partial, moves, errors, deviations = np.hstack(found)
    # Where little is unknown it is lost in the noise, and says little of the ranges.
    telling = deviations >= np.quantile(deviations, 0.3)
    order = np.flatnonzero(telling)[np.argsort(partial[telling], kind="stable")]
    bins = np.array_split(order, int(np.clip(len(fitted) // 300, 1, 8)))
    shift = np.median(((moves + errors - np.median(errors)) / deviations)[order]) * len(fitted) / (len(fitted) + 500)
    spreads = [np.quantile(np.abs(moves / deviations - shift)[each], 0.9) / 1.645 for each in bins]
    estimates = np.array([np.median(partial[each]) for each in bins])
    return {
        "estimates": estimates,
        "shifts": np.full(len(bins), shift),
        "spreads": np.array(spreads) * (1 + 10 / len(fitted)),
    }


def _trial_patterns(completer: Completer, random: np.random.Generator) -> list[Mask]:
    """From nearly everything unknown to half; never the sale date, and the coordinates together."""
    schema = completer.schema
    ranks = np.argsort(np.argsort([feature.name for feature in schema.numeric + schema.categorical]))
    patterns = random.random((_PATTERNS_TRIED, len(ranks)))[:, ranks] < np.linspace(0.4, 0.85, _PATTERNS_TRIED)[:, None]
    if schema.location_slots:
        patterns[:, schema.location_slots[0]] = patterns[:, schema.location_slots[1]]
    if schema.sale_date_slot is not None:
        patterns[:, schema.sale_date_slot] = False
    return [*np.ascontiguousarray(patterns)]
