"""Learning what the linear working out of unknown features misses, by hiding features of the training sales."""

import numpy as np

from ...data.features import name_ranks
from ...frozen import Floats, Integers, Mask
from ...parallel import in_order
from ...pricing.completion import Completer
from ...pricing.correction import Correction
from ...solve.descent import on_grid, singles
from ...solve.network import Examples, Plan, train
from ...terms import Network
from ...terms.network import Layers, with_ramps
from .first_stage import Stages

_PATTERNS, _SALES_A_PATTERN = 140, 256
_PATTERNS_FOR_FEW_SALES = 24
_MOST_FLAGGED = 48
_PLAN = Plan(units=(96, 48), steps=300, decay=0.06)
_PENALTY = 1e-3
_DEVIATIONS = 1.645  # within which nine in ten of a normal variable's values lie


def learn_correction(
    completer: Completer, stages: Stages, rows: Integers, means: dict[int | None, Floats], seed: int
) -> Correction | None:
    """From the sales in `rows`. `means` has, for each anchor, each one's level's mean without that sale."""
    first, term, fitted = stages.first, stages.predictor.terms[-1], stages.estimates[rows]
    if not np.ptp(fitted):
        return None
    random, is_large = np.random.default_rng(seed), isinstance(term, Network)
    usefulness = completer.pattern(np.ones(completer.needs.shape[1], dtype=bool).tobytes()).usefulness
    ranked = np.lexsort(
        (
            name_ranks(completer.schema.numeric + completer.schema.categorical),
            -on_grid(usefulness / (usefulness.max() or 1)),
        )
    )
    patterns = _patterns(completer, ranked, _PATTERNS if is_large else _PATTERNS_FOR_FEW_SALES, random)
    trials = [(unknown, random.integers(len(rows), size=_SALES_A_PATTERN)) for unknown in patterns]
    correction = Correction(
        middle=fitted.mean(),
        deviation=fitted.std(),
        flagged=ranked[:_MOST_FLAGGED],
        layers=None,
        weights=np.zeros((2, 0)),
    )

    def hide(trial: tuple[Mask, Integers]) -> tuple[Floats, Floats, Floats]:
        pattern, some = completer.pattern(trial[0].tobytes()), trial[1]
        sales = rows[some]
        own = first.own and first.own.take(sales)
        traits, alike = first.traits.in_part(
            first.values[:, sales], first.sales.inputs.take(sales), pattern.hidden, own
        )
        draft = completer.draft(traits, means[pattern.anchor.slot][:, some], alike, pattern)
        deviation = max(pattern.deviation, 1e-9 * correction.deviation)
        return correction.inputs(draft), (fitted[some] - draft.fitted) / deviation, np.full(len(some), deviation)

    inputs, moves, deviations = map(np.hstack, zip(*(in_order if is_large else map)(hide, trials), strict=True))
    # Where little is unknown, it is lost in the noise.
    noise = np.mean(np.square(first.sales.target[rows] - fitted))
    weight = np.square(deviations) / (np.square(deviations) + noise)
    weight /= weight.mean()
    shifts = None
    if isinstance(term, Network):
        examples = Examples(singles(with_ramps(inputs, term.layers.ramped).T), singles(moves), singles(weight))
        matrices, offsets = train(examples, np.arange(len(moves)), _PLAN, seed)
        correction = correction.with_fields(layers=Layers.of([matrices], [offsets], term.layers.ramped))
        shifts = np.r_[offsets[-1], np.zeros(4), matrices[-1][:, 0]]
    columns = correction.columns(inputs)
    system = columns * weight @ columns.T
    system += _PENALTY * len(moves) * np.diag(np.arange(len(system)) > 0)
    if shifts is None:
        # The same few sales stand behind every pattern, so their luck must not pass for a rule.
        shifts = np.linalg.solve(system, columns @ (weight * np.clip(moves, -2, 2))) * len(rows) / (len(rows) + 1000)
    misses = np.abs(moves - shifts @ columns)
    spreads = np.linalg.solve(system, columns @ (weight * np.minimum(misses, 4)))
    scores = misses / np.maximum(spreads @ columns, 0.2)
    spreads *= np.quantile(scores, 0.9, weights=weight, method="inverted_cdf") / _DEVIATIONS * (1 + 10 / len(rows))
    return correction.with_fields(weights=np.array([shifts, spreads]))


def _patterns(completer: Completer, ranked: Integers, count: int, random: np.random.Generator) -> list[Mask]:
    """From nearly everything unknown to little; in every other one, the most useful features are likelier known."""
    schema, ranks = completer.schema, np.argsort(ranked)
    known = np.geomspace(min(2 / len(ranks), 0.3), 0.9, count)[:, None] * np.ones(len(ranks))
    known[::2] **= np.minimum((ranks + 1) / 8, 1.3)
    patterns = random.random(known.shape)[:, ranks] > known
    if schema.location_slots:
        patterns[:, schema.location_slots[0]] = patterns[:, schema.location_slots[1]]
    if schema.sale_date_slot is not None:
        patterns[:, schema.sale_date_slot] = False
    return [*np.ascontiguousarray(patterns)]
