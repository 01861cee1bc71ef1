"""The second stage: which nearby sales are like a house, learned by pricing each sale from the others."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...data.features import Schema
from ...data.values.levels import alphabetical_ranks
from ...frozen import Floats, Integers
from ...parallel import in_order, slices
from ...solve.descent import on_grid, singles
from ...terms.neighbours import (
    NEAREST,
    PROFILE,
    RESIDUAL,
    TRUST,
    Addressing,
    Nearby,
    Neighbours,
    Own,
    Reals,
)
from .additive import FEWEST_FOR_NEIGHBOURS
from .first_stage import FirstStage
from .heads import Cases, Heads, learn_heads
from .settings import Settings

_MOST_NUMBERS = 9
_MOST_CATEGORIES = 4
_FEWEST_OFF_MAP = 3000
_SORTING_CATEGORIES = 3
# Each head's first relevance of a trait, of distance among the nearest, and of distance on the map.
_FIRST_RELEVANCES = np.array([[0.02, 16, 16], [0.4, 2, 2], [0.1, 1, 1], [1, 40, 40]])
_MOST_LEARNED_FROM = 12_000
_STEPS, _RATE = 250, 0.06
# Of the numbers that plainly go one way, so many of the strongest still help to choose the neighbours.
_STRONG = 2
_SHARE_OF_A_BLOCK = 0.25
_ROWS_A_TASK = 4096


def with_neighbours(settings: Settings, stage: FirstStage) -> FirstStage:
    """The same stage where sales are too few or have no place, or nothing is left to explain."""
    addressing, sales, layout = _addressing(settings.schema, stage), stage.sales, stage.traits.layout
    if not addressing or np.isinf(stage.additive.trust.threshold):
        return stage
    addresses, lost = addressing(sales.inputs)
    random = np.random.default_rng(settings.seed)
    kept = random.permutation(np.flatnonzero(~lost))
    # The blocks of a parcel number run on into one another, so most of their effect is left to the neighbours.
    shares = stage.shares.copy()
    shares[layout.levels] = [
        _SHARE_OF_A_BLOCK if settings.schema.categorical[slot].is_identifier else 1 for slot in stage.categories.slots
    ]
    stage = replace(stage, shares=shares)
    # A neighbour's residual is from its level's whole effect, which is what a new house will be given.
    own_parts = stage.own_parts * shares[layout.levels, None]
    residuals = sales.target - stage.estimates - own_parts.sum(axis=0)
    size = float(np.abs(residuals - np.median(residuals)).mean())

    slots = stage.traits.category_slots
    levels = [len(settings.schema.categorical[slot].levels) for slot in slots]
    rows, heads = _profile_rows(stage, settings.directions), len(_FIRST_RELEVANCES)
    categories = slots[chosen := np.argsort(np.negative(levels), kind="stable")[:_MOST_CATEGORIES]]
    table = np.empty(
        (len(kept), PROFILE + len(rows) + len(categories)), np.float64 if settings.directions else np.float32
    )
    places = addresses[kept, None].view(float)
    reaches = KDTree(places).query(places[:2000], [NEAREST])[0]
    # Of many sales at one address, which are the nearest must not be left to the search's own way with ties.
    places[:, 1] += np.linspace(0, 1e-10 * np.ptp(places, axis=0).max(), len(places))
    neighbours = Neighbours(
        addressing=addressing,
        places=places,
        traits=rows,
        units=np.where(rows < layout.warps.stop, 1.0, 1 / stage.spreads[rows]),
        category_slots=categories,
        sales=table,
        usual_reach=np.median(reaches) or reaches.max() or 1.0,
        plain_share=1.0,
        relevances=np.zeros((heads, table.shape[1])),
        shrinkages=np.ones(heads),
        usual_gaps=np.zeros(table.shape[1]),
        category_rows=layout.levels.start + chosen,
        mix=np.ones(heads),
        averages=np.zeros(2 + 2 * heads + 2 * (PROFILE + len(rows))),
    )
    profiles = neighbours.profiles(sales.inputs, stage.values)
    table[:] = on_grid(profiles[kept])
    table[:, RESIDUAL] = on_grid(residuals[kept] / size)
    table[:, TRUST] = on_grid((sales.weight * stage.additive.belief)[kept])

    some = kept[:_MOST_LEARNED_FROM]
    order = np.r_[kept, stage.order[lost[stage.order]]]
    own = Own(sales.unit, sales.unit[order], on_grid(own_parts[chosen].T / size))
    nearby = neighbours.nearby(addresses[some], on_grid(profiles[some]), own.take(some))
    learned = _learn_heads(nearby, singles((sales.target - stage.estimates)[some] / size), random)
    neighbours = neighbours.with_fields(
        relevances=learned.relevances.astype(table.dtype),
        shrinkages=learned.shrinkages.astype(table.dtype),
        mix=learned.mix * size,
        plain_share=learned.plain_share * size,
    )
    few = Nearby._make(each[:1000] for each in nearby)
    says = neighbours.says(few)
    usual_gaps = np.vecmat(says / (says.sum(axis=2, keepdims=True) + 1e-9), few.gaps[:, None]).mean(axis=(0, 1))

    def summarise(block: slice) -> Floats:
        return neighbours(sales.inputs.take(block), stage.values[:, block], own.take(block))

    summary = np.hstack([*in_order(summarise, slices(len(sales), _ROWS_A_TASK))])
    averages = summary[:, ~lost].mean(axis=1)
    summary[:, lost] = averages[:, None]
    traits = stage.traits.with_fields(neighbours=neighbours.with_fields(averages=averages, usual_gaps=usual_gaps))
    shares = np.concatenate([stage.shares, np.eye(1, len(summary))[0]])
    values = np.vstack([stage.values, summary])
    return replace(stage, traits=traits, values=values, shares=shares, order=order, own=own)


def _addressing(schema: Schema, stage: FirstStage) -> Addressing | None:
    inputs, traits = stage.sales.inputs, stage.traits
    if slots := schema.location_slots:
        north = inputs.numbers[slots[1]]
        if np.count_nonzero(~np.isnan(inputs.numbers[slots[0]] + north)) < FEWEST_FOR_NEIGHBOURS:
            return None
        in_degrees = schema.numeric[slots[1]].type == "latitude"
        return Addressing(coordinates=slots, narrowing=np.cos(np.radians(np.nanmedian(north))) if in_degrees else 1)
    # Off the map, the wide category that matters most stands for the place. Codes that sort together are often near.
    first = traits.layout.levels.start
    slots = traits.category_slots.tolist()
    places = [slots[index] for index in stage.strongest(traits.layout.levels) if first + index in stage.wide_rows][:1]
    others = sorted(
        set(slots) - set(places), key=lambda slot: (-len(schema.categorical[slot].levels), slots.index(slot))
    )
    categories = (places + others)[:_SORTING_CATEGORIES]
    if not stage.wide_rows or np.count_nonzero(inputs.codes[categories[0]] >= 0) < _FEWEST_OFF_MAP:
        return None
    ranks = [alphabetical_ranks(schema.categorical[slot]) + 1.0 for slot in categories]
    digits = [*map(np.divide, ranks, np.cumprod([1.0, *(len(each) + 1 for each in ranks[1:])]))]
    keys, counts = np.unique(Addressing(categories=categories, digits=digits).key(inputs), return_counts=True)
    return Addressing(categories=categories, digits=digits, keys=keys, positions=np.cumsum(counts) - counts / 2)


def _profile_rows(stage: FirstStage, directions: dict[int, int]) -> Integers:
    """The strongest numbers, their sum, the date and the strongest narrow category.

    A number that must go one way has no say in who the neighbours are, nor has any sum that holds it. Nor has a weak
    one that plainly goes one way, as a change of neighbours could outweigh it.
    """
    traits, layout = stage.traits, stage.traits.layout
    strongest = [traits.curves.slots[index] for index in stage.strongest(layout.curves)]
    weak = stage.additive.directions.keys() - [slot for slot in strongest if slot not in stage.coordinates][:_STRONG]
    place = set(strongest) - set(directions) - weak - set(stage.coordinates)
    rows = [index for index in stage.strongest(layout.curves) if traits.curves.slots[index] in place][:_MOST_NUMBERS]
    rows += [layout.structure.start] * (not directions) + [layout.time.start + 1] * bool(traits.trend)
    levels = [layout.levels.start + index for index in stage.strongest(layout.levels)]
    rows += [row for row in levels if row not in stage.wide_rows][:1]
    return np.array([row for row in rows if stage.spreads[row] > 0], dtype=np.intp)


def _learn_heads(nearby: Nearby, residuals: Reals, random: np.random.Generator) -> Heads:
    gaps, weights, theirs = (
        each.astype(np.float32) for each in (nearby.gaps, nearby.weights[:, :1], nearby.sales[..., RESIDUAL])
    )
    average = np.vecdot(weights[:, 0], theirs) / (weights[:, 0].sum(axis=1) + 1e-9)
    first = np.hstack([_FIRST_RELEVANCES[:, 1:], _FIRST_RELEVANCES[:, :1].repeat(gaps.shape[2] - PROFILE, axis=1)])
    cases = Cases(gaps, weights, theirs - average[:, None], average, residuals)
    return learn_heads(cases, first, np.ones(len(first)), min(_STEPS, len(gaps) // 15), _RATE, random)
