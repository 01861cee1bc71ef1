"""Learning to work out the features that a request leaves unknown."""

from functools import partial

import numpy as np

from ...frozen import Floats
from ...parallel import in_order
from ...pricing.completion import Completer, Completion
from ...pricing.patterns import Anchor
from .anchors import Grouped, candidates, learn_anchor, level_means, most_telling
from .correction import learn_correction
from .first_stage import Stages
from .hints import learn_hints
from .precedents import keep_precedents, with_learned_likeness
from .rehearsal import Rehearsal
from .settings import Settings

_MOST_SALES = 40_000
_TRAITS_COMPARED = 16
# A hint that hardly varies must not be magnified, so it is held back as if it had this share of its subject's variance.
_LEAST_HINTED = 0.1


def learn_completion(settings: Settings, stages: Stages) -> Completion:
    first, schema = stages.first, settings.schema
    placed = np.flatnonzero(~np.isnan(first.sales.inputs.numbers[[*first.coordinates]]).any(axis=0))
    rows = placed if len(placed) > len(first.sales) / 20 else np.arange(len(first.sales))
    rows = rows[:: len(rows) // _MOST_SALES + 1]
    traits, layout, estimates = first.values[:, rows], first.traits.layout, stages.estimates[rows]
    hinted = learn_hints(schema, first, rows, estimates - layout.trend(traits))
    # Each sale's values lie together, since they will be taken by sale.
    values, size = np.hstack([traits.T, hinted.values.T]).copy().T, len(traits)
    variances = np.r_[np.square(first.spreads), np.maximum(hinted.values.var(axis=1), _LEAST_HINTED * hinted.variances)]
    mean, variances = values.mean(axis=1), np.where(variances > 0, variances, 1.0)
    offsets, checked = values - mean[:, None], np.r_[layout.warps, layout.location.start + 1 : layout.location.stop]
    whole = learn_anchor(Grouped(None, np.zeros(len(rows), dtype=np.intp), []), mean[None], offsets, variances, checked)
    covariance, interactions = whole.covariance[:size, :size], estimates - first.shares @ traits
    slopes = first.shares + np.linalg.solve(covariance, offsets[:size] @ interactions / len(rows))

    # The chief traits are those that say most of the estimate.
    matter = np.abs(covariance @ slopes) / np.sqrt(variances[:size])
    matter /= matter.max() or 1.0
    chief = np.argsort(-matter.round(7), kind="stable")[:_TRAITS_COMPARED]
    weighed = offsets[chief] * (matter[chief] / np.sqrt(variances[chief]))[:, None]
    with_levels, best = most_telling(candidates(schema, first, rows, first.traits.needs(schema)), offsets, weighed)

    def anchored(grouped: Grouped) -> tuple[Anchor, Floats]:
        means, left = level_means(grouped, offsets)
        return learn_anchor(grouped, means + mean, left, variances, checked), left

    anchors = [*in_order(anchored, best), (whole, offsets)]
    completion = Completion(
        intercept=first.intercept,
        is_exact=stages.is_exact,
        shares=first.shares,
        slopes=slopes,
        hints=hinted.hints,
        precedents=keep_precedents(first, hinted, [each.slot for each in with_levels if each.slot is not None]),
        anchors=[anchor for anchor, _ in anchors],
        checked=checked,
        correction=None,
    )
    rehearsal = Rehearsal(stages, rows, values, {anchor.slot: left for anchor, left in anchors})
    completer = partial(Completer, schema, stages.predictor)
    completion = completion.with_fields(
        precedents=with_learned_likeness(completer(completion), rehearsal, settings.seed)
    )
    return completion.with_fields(correction=learn_correction(completer(completion), rehearsal, settings.seed))
