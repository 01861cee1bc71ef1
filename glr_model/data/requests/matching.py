"""Which of the names that were sent is each feature's."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...errors import RowError, quoted
from ..features import Schema, name_key

_MOST_NAMES_COMPARED = 20_000


@dataclass(frozen=True)
class Match:
    # Per feature of the schema: its position among the names sent, or None if it is absent.
    positions: tuple[int | None, ...]
    # Why that will not do. With no problems, only the sale date can be absent.
    problems: tuple[RowError, ...]


def match(schema: Schema, sent: Sequence[object], unused: Collection[str]) -> Match:
    """`unused` are the training table's other columns, which are no misspelling of anything."""
    by_key: dict[str, list[int]] = {}
    for position, name in enumerate(sent):
        by_key.setdefault(name_key(str(name)), []).append(position)
    found = [by_key.pop(name_key(feature.name), []) for feature in schema.features]
    innocent = {name_key(name) for name in unused}
    strangers = {key: sent[at[0]] for key, at in by_key.items() if key not in innocent}
    problems = []
    for feature, positions in zip(schema.features, found, strict=True):
        name = quoted(feature.name)
        if len(positions) > 1:
            message = f"{name} is given twice, as {quoted(sent[positions[0]])} and {quoted(sent[positions[1]])}."
            problems.append(RowError(row=None, field=feature.name, code="repeated_field", message=message))
        elif not positions:
            affordable = not problems or len(problems) * len(strangers) < _MOST_NAMES_COMPARED
            near = _near_miss(name_key(feature.name), strangers) if affordable else None
            if near is not None:
                message = f"{name} is missing, but {quoted(strangers[near])} was sent. If that is it, rename it."
            elif feature.name != schema.sale_date:
                message = f"{name} is missing. Add it; where it is unknown, null or an empty cell will do."
            else:
                continue
            problems.append(RowError(row=None, field=feature.name, code="missing_field", message=message))
    return Match(tuple(positions[0] if positions else None for positions in found), tuple(problems))


def _near_miss(wanted: str, candidates: Collection[str]) -> str | None:
    """A name that is a slip of the keys away, or that has all of the other's words: `sale_date` for `date`."""
    if close := difflib.get_close_matches(wanted, candidates, n=1, cutoff=0.75):
        return close[0]
    words = _words(wanted)
    for candidate in candidates:
        others = _words(candidate)
        if words and others and (words <= others or others <= words):
            return candidate
        if len(wanted) > 3 and wanted in (candidate[-len(wanted) :], candidate[: len(wanted)]):
            return candidate
    return None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name))
