"""Which of the names that were sent is each feature's, and whether that will do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from ...errors import MOST_ERRORS_LISTED, nearest_names, quoted
from ...limits import Limits
from ...results import Failure
from ..features import name_key
from ..files.bounds import past_limit
from .rules import EARLIER_DATE, EARLIER_PRICE, Rules

_ADD_IT = (
    ". Add it; where it is unknown, null or an empty cell will do. To leave features out, refit with the map 'auto'."
)
_STRANGER = (
    ", and {} was no column in training, so it may be a misspelling. Rename or remove it, "
    "or set the option 'allow_missing'."
)


@dataclass(frozen=True, slots=True)
class Match:
    keys: dict[str, Any]  # for each field that was sent, the name that it came under
    repeated: dict[str, Any]  # likewise, for those that were sent again
    strangers: list[str]  # names that were no column in training
    is_undated: bool


class Matcher:
    def __init__(self, rules: Rules, limits: Limits) -> None:
        schema = rules.schema
        self._limits, self._sale_date, self._infers = limits, schema.sale_date, rules.infers_unknowns
        self._fields = {name_key(feature.name): feature.name for feature in (*schema.features, *rules.earlier_sale)}
        self._features = {feature.name for feature in schema.features}
        self._expected = rules.expected
        self._innocent = {*map(name_key, rules.unused), EARLIER_PRICE, EARLIER_DATE}

    def match(self, sent: Collection[Any], is_dated: bool) -> Match:
        """Where the request `is_dated` as a whole, a row's own sale date is passed over."""
        if len(sent) > self._limits.max_columns:
            raise past_limit("A row has more fields", "max_columns", self._limits)
        keys: dict[str, Any] = {}
        repeated, strangers = {}, []
        for name in sent:
            if len(text := str(name)) > self._limits.max_name_length:
                raise past_limit("A field's name is longer", "max_name_length", self._limits)
            if (field := self._fields.get(key := name_key(text))) is None:
                strangers += [] if key in self._innocent else [text]
            elif field in keys:
                repeated[field] = name
            elif not (is_dated and field == self._sale_date):
                keys[field] = name
        return Match(keys, repeated, strangers, not (is_dated or self._sale_date is None or self._sale_date in keys))

    def failures(self, found: Match, allow_missing: bool, hints: bool = True) -> Iterator[Failure]:
        """Why a row with these names is refused. Looking for `hints` of a misspelling is slow."""
        for name, again in found.repeated.items():
            message = f"{quoted(name)} is given twice, as {quoted(found.keys[name])} and {quoted(again)}."
            yield Failure(code="repeated_field", field=name, message=message)
        strangers = [] if allow_missing else found.strangers
        missing = (name for name in self._expected if name not in found.keys)
        suspects = found.strangers[:MOST_ERRORS_LISTED] if hints else []
        if not self._infers:
            yield from (_misspelt(name, suspects) or _missing(name, _ADD_IT) for name in missing)
        elif (is_empty := self._features.isdisjoint(found.keys)) or strangers:
            names = list(missing if hints else islice(missing, 1))
            if misspelt := [failure for name in names if (failure := _misspelt(name, suspects))]:
                yield from misspelt
            elif is_empty:
                message = f"None of the model's features is given. Give at least one of {self._some_features}."
                yield Failure(code="missing_field", field=next(iter(names), None), message=message)
            else:
                yield from (_missing(name, _STRANGER.format(quoted(strangers[0]))) for name in names)
        if found.is_undated and (failure := _misspelt(self._sale_date or "", strangers)):
            yield failure

    @cached_property
    def _some_features(self) -> str:
        names = self._expected or sorted(self._features)
        return ", ".join(map(quoted, names[:5])) + (" and the others on its card" if len(names) > 5 else "")


def _misspelt(name: str, strangers: list[str]) -> Failure | None:
    near = strangers and nearest_names(name, strangers)
    return _missing(name, f", but {quoted(near[0])} was sent. If that is it, rename it.") if near else None


def _missing(name: str, advice: str) -> Failure:
    return Failure(code="missing_field", field=name, message=f"{quoted(name)} is missing{advice}")
