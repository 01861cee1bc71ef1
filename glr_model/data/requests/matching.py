"""Which of the names that were sent is each feature's, and whether that will do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ...errors import MOST_ERRORS_LISTED, nearest_names, quoted
from ...limits import Limits
from ...results import Failure
from ..features import Schema, name_key
from ..files.bounds import past_limit


@dataclass(frozen=True, slots=True)
class Match:
    keys: dict[str, Any]  # for each feature that was sent, the name that it came under
    repeated: dict[str, Any]  # likewise, for those that were sent again
    strangers: list[str]  # names that were no column in training


class Matcher:
    def __init__(self, schema: Schema, unused: Collection[str], limits: Limits) -> None:
        """`unused` are the training table's other columns, which are no misspelling of anything."""
        self._limits, self._sale_date = limits, schema.sale_date
        self._features = {name_key(feature.name): feature.name for feature in schema.features}
        self._required = [name for name in self._features.values() if name != schema.sale_date]
        self._unused = set(map(name_key, unused))

    def match(self, sent: Collection[Any]) -> Match:
        if len(sent) > self._limits.max_columns:
            raise past_limit("A row has more fields", "max_columns", self._limits)
        found = Match({}, {}, [])
        for name in sent:
            if len(text := str(name)) > self._limits.max_name_length:
                raise past_limit("A field's name is longer", "max_name_length", self._limits)
            if (feature := self._features.get(key := name_key(text))) is not None:
                (found.repeated if feature in found.keys else found.keys)[feature] = name
            elif key not in self._unused:
                found.strangers.append(text)
        return found

    def failures(self, found: Match, hints: bool = True) -> Iterator[Failure]:
        """Why a row with these names is refused. Looking for `hints` of a misspelling is slow."""
        for name, again in found.repeated.items():
            message = f"{quoted(name)} is given twice, as {quoted(found.keys[name])} and {quoted(again)}."
            yield Failure(code="repeated_field", field=name, message=message)
        suspects = found.strangers[:MOST_ERRORS_LISTED] if hints else []
        for name in self._required:
            if name not in found.keys:
                yield _misspelt(name, suspects) or _missing(
                    name, ". Add it; where it is unknown, null or an empty cell will do."
                )
        undated = self._sale_date is not None and self._sale_date not in found.keys
        if undated and (failure := _misspelt(self._sale_date or "", found.strangers)):
            yield failure


def _misspelt(name: str, strangers: list[str]) -> Failure | None:
    near = strangers and nearest_names(name, strangers)
    return _missing(name, f", but {quoted(near[0])} was sent. If that is it, rename it.") if near else None


def _missing(name: str, advice: str) -> Failure:
    return Failure(code="missing_field", field=name, message=f"{quoted(name)} is missing{advice}")
