"""From the rows of a deed to its one sale, or to none where it bought several dwellings."""

import numpy as np

from ...frozen import Floats, Integers, Mask
from ..features import Schema
from ..inference.identifiers import find_sizes
from ..sales import Sales
from .links import Links, grouped, joined, sizes_of
from .rough import FEWEST_TRUSTED, Yardstick

# How common a deed for several dwellings is taken to be, against a coincidence.
_LOG_BULK_SHARE = np.log(0.001)


def recorded_again(links: Links, sales: Sales) -> Mask:
    """All but the first record of each sale."""
    return _all_but_best(links.copies, np.ones(len(sales), dtype=bool), links.days, sales.fingerprints)


def rows_of_deeds(schema: Schema, links: Links, sales: Sales, kept: Mask) -> tuple[Mask, Mask, Mask]:
    """Of the `kept` rows: those that are not their deed's dwelling, repeat it, or are one of its several."""
    nothing = np.zeros(len(sales), dtype=bool)
    together = joined(len(sales), [links.deeds, links.bundles]) if links.bundles_are_deeds else links.deeds
    if not (shared := kept & (np.bincount(together, kept)[together] > 1)).any():
        return nothing, nothing, nothing
    by_name = dict(zip((feature.name for feature in schema.numeric), sales.inputs.numbers, strict=True))
    names = schema.rules.sizes or find_sizes(schema, sales)
    measures = [np.fmax(by_name[name], 0) for name in names if name in by_name]
    # What is the same on every row of a deed, such as its land, cannot tell them apart.
    measures = [values for values in measures if (values[shared] != values[together[shared]]).any()]
    size = measures[0] if measures else np.zeros(len(sales))
    blanks = np.zeros(len(sales), dtype=np.intp)
    blanks[shared] = np.count_nonzero(~(sales.inputs.numbers[:, shared] > 0), axis=0)
    best_first = (-size, blanks, links.days, sales.fingerprints)
    is_main = kept & ~_all_but_best(together, kept, *best_first)
    main = np.zeros(len(sales), dtype=np.intp)
    main[together[is_main]] = np.flatnonzero(is_main)
    main = main[together]

    # A cellar lacks what nearly every dwelling has, or is smaller than nearly any.
    annexes = size < np.minimum(size[main] / 2, 0.8 * np.quantile(size[is_main], 0.05))
    for values in measures:
        if np.mean(values[is_main] > 0) >= 0.9:
            annexes |= (values <= 0) & (values[main] > 0)
    annexes &= shared
    dwellings = kept & ~annexes
    first_day = np.full(len(sales), np.inf)
    np.minimum.at(first_day, links.deeds[dwellings], links.days[dwellings])
    repeats = dwellings & (links.days > first_day[links.deeds])
    repeats |= _all_but_best(grouped(links.deeds, size, links.property_labels), dwellings & ~repeats, *best_first)
    dwellings &= ~repeats
    return annexes, repeats, dwellings & (np.bincount(links.deeds, dwellings)[links.deeds] > 1)


def priced_in_bulk(links: Links, kept: Mask, annexes: Mask, yardstick: Yardstick) -> Mask:
    """Rows with one price on one day, where that is a price for them all and no coincidence."""
    bundles, bulk = links.bundles, np.zeros(len(kept), dtype=bool)
    count, with_copies = (np.bincount(bundles, rows)[bundles] for rows in (kept, ~annexes))
    # A few identical rows are one sale recorded again; many may be as many identical flats.
    count = np.where(with_copies >= 4, with_copies, count)
    doubtful = kept & (count >= 2)
    if not len(rows := np.flatnonzero(doubtful)):
        return bulk
    others = kept & ~doubtful
    errors = yardstick(rows, others if others.sum() >= max(FEWEST_TRUSTED, kept.sum() / 2) else kept)
    # The errors of like houses are alike, so their mean is no surer than one of them.
    excess = np.bincount(bundles[rows], errors.asked)[bundles[rows]] / sizes_of(bundles[rows])
    expected = np.log(np.minimum(count[rows], 3))
    log_odds = expected * (excess - expected / 2) / (1.3 * errors.scatter) ** 2
    bulk[rows] = log_odds > np.maximum(0 if links.bundles_are_deeds else 2, links.coincidence(rows) - _LOG_BULK_SHARE)
    return bulk


def _all_but_best(groups: Integers, among: Mask, *merits: Floats | Integers) -> Mask:
    """Each group's best row is the least in the first of the `merits`, then in the second, and so on."""
    rows = np.flatnonzero(among & (sizes_of(groups) > 1))
    rows = rows[np.lexsort([values[rows] for values in (*merits[::-1], groups)])]
    others = np.zeros(len(groups), dtype=bool)
    others[rows[1:]] = groups[rows[1:]] == groups[rows[:-1]]
    return others
