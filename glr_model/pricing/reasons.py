"""Contributions, gathered into a few groups of features that move together.

Features that are about one thing, by their types or names, start a group under that title. Each of the others, the
most important first, joins the group of the feature that it follows most closely in the sales, or starts its own.
"""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ..data.features import Schema
from ..data.inference.names import words
from ..data.sales import Inputs, Sales
from ..frozen import Floats, Integers
from ..results import Reason
from .attribution import Attribution, Parts
from .topics import PLACE, topic

OTHER = "Other features"
_MOST_GROUPS = 7
_MOST_COMPARED = 60
_SAMPLED = 1000
# The share of one feature's variance that the other must explain. Nearly everything about a house goes somewhat
# with its place, so that takes more.
_TOGETHER, _TOGETHER_WITH_PLACE = 0.45, 0.65

Groups = dict[str, str]  # each part's group


def learn_groups(schema: Schema, attribution: Attribution, sales: Sales | None) -> Groups:
    """Without `sales`, by types and names alone."""
    parts, ranked = attribution.parts, list(attribution.importance)
    features = zip([*parts.of_numbers, *parts.of_codes], schema.numeric + schema.categorical, strict=True)
    titled = {parts.names[part]: title for part, feature in features if (title := topic(feature, schema))}
    titled |= {feature.name: PLACE for feature in schema.categorical if feature.is_identifier}
    # An "area" may be that of the floor or the number of a district.
    doubtful = [name for name in titled if words(name) == ("area",)]
    compared = ranked[:_MOST_COMPARED] if sales is not None and (doubtful or len(titled) < len(ranked)) else []
    ties = _ties(schema, parts, compared, sales) if sales is not None and compared else {}
    places = [name for name, title in titled.items() if title == PLACE]
    titled |= {
        name: PLACE for name in doubtful for place in places if ties.get((name, place), 0) > _TOGETHER_WITH_PLACE
    }
    groups = dict(titled)
    for name in (name for name in ranked if name not in titled):
        margins = {
            other: ties.get((name, other), 0.0) - (_TOGETHER_WITH_PLACE if group == PLACE else _TOGETHER)
            for other, group in groups.items()
            if other in compared
        }
        closest = max(margins, key=margins.__getitem__, default=name)
        if margins.get(closest, 0.0) > 0:
            groups[name] = groups[closest]
        else:
            groups[name] = name if len(set(groups.values())) < _MOST_GROUPS else OTHER
    followed = {group for name, group in groups.items() if name != group and groups.get(group) == group}
    return {name: f"{group} and related" if group in followed else group for name, group in groups.items()}


class Reasons:
    """Each row's contributions by group, the largest first. A contribution of NaN is none.

    Column i of `codes` and `amounts`, both (groups, n), is row i's reasons. A code is a place in `labels`, which
    hold a name and features. Code 0 stands for no reason, and comes last.
    """

    def __init__(self, groups: Groups, contributions: dict[str, Floats]) -> None:
        members: dict[str, list[str]] = {}
        for name in contributions:
            members.setdefault(groups.get(name, name), []).append(name)
        self.labels: list[tuple[str, list[str]]] = [("", [])]
        self.totals: dict[str, Floats] = {}
        codes = []
        for title, names in members.items():
            amounts = np.array([contributions[name] for name in names])
            self.totals[title] = np.nansum(amounts, axis=0)
            codes.append(self._label(title, names, ~np.isnan(amounts)))
        totals = np.array([*self.totals.values()])
        order = np.argsort(np.where(codes, -np.abs(totals), 1), axis=0, kind="stable")
        self.codes, self.amounts = (np.take_along_axis(each, order, 0) for each in (np.array(codes), totals))

    def __getitem__(self, rows: slice) -> list[list[Reason]]:
        labels = self.labels
        return [
            [
                {"name": labels[code][0], "features": labels[code][1].copy(), "amount": amount}
                for code, amount in zip(codes, amounts, strict=True)
                if code
            ]
            for codes, amounts in zip(self.codes[:, rows].T.tolist(), self.amounts[:, rows].T.tolist(), strict=True)
        ]

    def _label(self, title: str, names: list[str], present: NDArray[np.bool_]) -> Integers:
        """Each row's code for one group. Rows differ only in which of its features they have."""
        codes, unlabelled = np.zeros(present.shape[1], dtype=np.intp), present.sum(axis=0) > 0
        while unlabelled.any():
            pattern = present[:, unlabelled.argmax()]
            alike = (present == pattern[:, None]).all(axis=0)
            codes[alike], unlabelled[alike] = len(self.labels), False
            self.labels.append((title, list(compress(names, pattern))))
        return codes


@np.errstate(all="ignore")
def _ties(schema: Schema, parts: Parts, names: list[str], sales: Sales) -> dict[tuple[str, str], float]:
    """How much of one part another explains: how alike in it the sales are that are neighbours in the other."""
    some = sales.some(_SAMPLED)
    # In order of their hashes, so that sales which tie in a feature are neighbours by chance alone.
    inputs = sales.inputs.take(some[np.argsort(sales.fingerprints[some])])
    values = [_values(schema, parts, parts.names.index(name), inputs) for name in names]
    neighbours = np.array([_neighbours(each) for each in values])
    explained = np.array([_agreement(each, neighbours) for each in values])
    # Pairs cannot show that a basement and the floors above it make up the living area; partial correlations do.
    summed = [at for at, each in enumerate(values) if each.dtype.kind == "f" and len(each) == 1]
    summed = [at for at in summed if names[at] != schema.sale_date and values[at].std() > 0]
    if len(summed) > 2 and len(inputs) > 10 * len(summed):
        precision = np.linalg.inv(np.corrcoef([values[at][0] for at in summed]) + 1e-4 * np.eye(len(summed)))
        partial = precision**2 / np.outer(precision.diagonal(), precision.diagonal())
        explained[np.ix_(summed, summed)] = np.fmax(explained[np.ix_(summed, summed)], partial)
    # Among few sales, much agrees by luck.
    explained = np.nan_to_num(np.fmax(explained, explained.T)) - 1 / np.sqrt(len(inputs))
    return {(one, other): explained[i, j] for i, one in enumerate(names) for j, other in enumerate(names)}


def _values(schema: Schema, parts: Parts, part: int, inputs: Inputs) -> Floats | Integers:
    """A row of codes, a row of numbers, or the two of a place."""
    if part in parts.of_codes:
        return inputs.codes[parts.of_codes == part]
    slots = np.flatnonzero(parts.of_numbers == part)
    medians = np.array([[schema.numeric[slot].median] for slot in slots])
    return np.nan_to_num(inputs.numbers[slots] - medians)


def _neighbours(values: Floats | Integers) -> Integers:
    """For each sale, another that is next to it."""
    if len(values) == 2:
        squares = sum(np.square(axis[:, None] - axis) for axis in values)
        return np.argmin(squares + np.diag(np.full(values.shape[1], np.inf)), axis=1)
    order = np.argsort(values[0], kind="stable")
    return np.roll(order, 1)[np.argsort(order)]


def _agreement(values: Floats | Integers, neighbours: Integers) -> Floats:
    """Per row of `neighbours`: 0 if they are as unlike in `values` as any two sales, and 1 if they are the same."""
    if values.dtype.kind != "f":
        chance = np.square(np.unique(values, return_counts=True)[1] / values.size).sum()
        return 1 - (values[0] != values[0, neighbours]).mean(axis=1) / (1 - chance)
    ranks = np.array([np.sort(axis).searchsorted(axis) for axis in values])
    return 1 - np.square(ranks[:, None] - ranks[:, neighbours]).mean(axis=(0, 2)) / (2 * ranks.var(axis=1).mean())
