"""Deciding what a column holds: its type and spelling, or why it is of no use."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from ...options import FeatureType
from ..features import Feature
from ..files.table import Column, Days, Nested, Numbers, Table, fair_sample
from ..register.rows import label_numbers
from ..values.cells import YES_NO, is_blank, level_text
from ..values.columns import parse_numbers
from ..values.conventions import Conventions
from ..values.dates import ReadsBothWays, dotted_month, numeral_day, parse_day
from ..values.numerals import parse_number, split_unit
from ..values.spelling import Spelling
from . import names

_SAMPLE = 120
# Values that are distinct in more than this share of the rows say nothing of any other row.
_NEARLY_UNIQUE = 0.8
_URL = re.compile(r"\s*(?:https?://|www\.)\S", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
# Not a padded code, nor what might be 202405 or 20240521.
_AMOUNT = re.compile(r"(?!0[0-9]|(?:19|20)(?:[0-9]{2}){2,3}(?:\.0)?$)-?[0-9]+(?:\.[0-9]+)?")
_FIGURES_ALIKE = str.maketrans("123456789", "0" * 9)
_PADDED_CODE = re.compile(r"0[0-9]{2,}")
# Among a few counts, these are answers and not accidents.
_ON_THE_SCALE = re.compile(r"\s*(?:studio|ground|[<>≤≥]=? ?[0-9]+|[0-9]+ ?(?:\+|or more))\s*", re.IGNORECASE)
# A block, a flat or a house number. Such cells among whole numbers show that they are all labels.
_LETTERED = re.compile(r"\s*[0-9]+[A-Z]\s*")
# 1954 to 2064: where a spreadsheet's serial is believable in a column not plainly named as a date.
_LIKELY_SERIALS = 20_000, 60_000


@dataclass(frozen=True)
class Unusable:
    reason: str
    is_label: bool = False  # an identifier, or free text


EMPTY = Unusable("It is empty.")
CONSTANT = Unusable("It has the same value in every row.")


def typed_as(
    table: Table, name: str, kind: FeatureType, conventions: Conventions, sample: list[Any] | None = None
) -> Feature:
    """The column as a feature of a known type, with its spelling but not yet its range or levels."""
    column = table[name]
    if kind == "zip" or (kind == "number" and isinstance(column, Numbers)):
        return Feature(name=name, type=kind)
    if kind == "category":
        return Feature(name=name, type=kind, spelling=Spelling(yes_no=_is_yes_no(column)))
    if kind == "date":
        dotted = not isinstance(column, Days) and _mostly(sample or _filled_sample(column, name), dotted_month, 0.9)
        spelling = Spelling(date_order=conventions.date_order(name), dotted_months=dotted)
        return Feature(name=name, type=kind, spelling=spelling)
    mark = conventions.decimal_mark(name, is_coordinate=names.axis(name) in ("latitude", "longitude"))
    sample = sample or _filled_sample(column, name)
    texts = (cell for cell in sample if isinstance(cell, str) and not _PLAIN_NUMBER.fullmatch(cell))
    units = Counter(split_unit(cell)[1] for cell in texts)
    unit = next((unit for unit, _ in units.most_common() if unit), None)
    return Feature(name=name, type=kind, spelling=Spelling(decimal_mark=mark, unit=unit))


def infer(table: Table, name: str, conventions: Conventions, *, required: bool) -> Feature | Unusable:
    """A `required` column is a feature however little use it seems."""
    column = table[name]
    if isinstance(column, Days):
        return typed_as(table, name, "date", conventions)
    if (
        isinstance(column, Numbers)
        and not names.may_not_be_an_amount(name)
        and not any(map(_is_compact_date, column.sample(8)))
    ):
        return Feature(name=name, type="number")
    sample = _filled_sample(column, name)
    if not sample:
        return EMPTY
    if 2 * sum(value is Nested.CELL for value in sample) > len(sample):
        return Unusable("It holds lists or objects, not single values.")
    if not required and (reason := _labels_rows(table, name, sample)):
        return reason
    if names.is_zip(name) and not any(isinstance(value, bool) or _has_fraction(value) for value in sample):
        return typed_as(table, name, "zip", conventions)
    if _holds_dates(name, sample):
        return typed_as(table, name, "date", conventions, sample)
    if _mostly(sample, _is_number, 0.3) and not _holds_codes(table, name, sample):
        feature = typed_as(table, name, "number", conventions, sample)
        if _strays_are_few(table, feature):
            return feature
    if not required and _is_free_text(table, name, sample):
        return Unusable("It is free text: hardly any value repeats.", is_label=True)
    return typed_as(table, name, "category", conventions)


def _filled_sample(column: Column, name: str) -> list[Any]:
    """The order of the rows must not settle a close call, so a glance does only where its cells are all of a kind."""
    sample = _filled(column.sample(_SAMPLE))
    if len(column) <= _SAMPLE:
        return sample
    if len(sample) < _SAMPLE / 2 or not _are_of_a_kind({str(value) for value in sample}, name):
        sample = _filled(fair_sample(column, _SAMPLE))
    if len(sample) < _SAMPLE / 4:
        counted = zip(column.distinct.values, column.distinct.counts, strict=True)
        values = sorted((value for value, count in counted if count and not is_blank(value)), key=repr)
        return values[:: len(values) // _SAMPLE + 1]
    return sample


def _filled(cells: list[Any]) -> list[Any]:
    blank = {value for value in set(cells) if not (type(value) is str and value[-1:].isdecimal()) and is_blank(value)}
    return [value for value in cells if value not in blank] if blank else cells


def _are_of_a_kind(texts: set[str], name: str) -> bool:
    """All words, all of one pattern of figures, or all plain amounts."""
    patterns = {text.translate(_FIGURES_ALIKE) for text in texts}
    if not any("0" in pattern for pattern in patterns):
        return True
    if names.may_not_be_an_amount(name) and len(patterns) > 1:
        return False
    return all(map(_AMOUNT.fullmatch, texts)) or (len(patterns) == 1 and not _PLAIN_NUMBER.fullmatch(min(patterns)))


def _mostly(sample: list[Any], holds: Any, share: float) -> bool:
    counts = Counter(sample)
    misses, allowed = 0, (1 - share) * len(sample)
    for value, count in counts.items():
        misses += 0 if holds(value) else count
        if misses > allowed:
            return False
    return True


def _variety(table: Table, name: str) -> tuple[int, int]:
    """How many distinct values a column has, and how many filled cells."""
    labels = np.sort(label_numbers(table, name))
    labels = labels[~np.isnan(labels)]
    return int(np.count_nonzero(np.diff(labels))) + bool(len(labels)), len(labels)


def _labels_rows(table: Table, name: str, sample: list[Any]) -> Unusable | None:
    if _mostly(sample, lambda value: isinstance(value, str) and _URL.match(value), 0.5):
        return Unusable("It holds web addresses.")
    if names.is_unnamed(name):
        return Unusable("It has no name in the header.")
    is_named = names.is_identifier(name) or (names.is_numbering(name) and len(sample) >= 20)
    if is_named and not any(map(_has_fraction, sample)):
        distinct, filled = _variety(table, name)
        if distinct > _NEARLY_UNIQUE * filled:
            return Unusable("It is an identifier: named like one, and different in nearly every row.", is_label=True)
    return None


def _is_free_text(table: Table, name: str, sample: list[Any]) -> bool:
    if 2 * len(set(sample)) <= len(sample):
        return False
    distinct, filled = _variety(table, name)
    wordy = sum(str(value).count(" ") for value in sample) >= 4 * len(sample)
    # In a small table, a category's levels have had little chance to repeat.
    never_repeats = distinct == len(table) >= 5 and not names.is_code(name)
    return distinct > _NEARLY_UNIQUE * filled and (filled >= 20 or wordy or never_repeats or names.is_prose(name))


def _is_number(value: object) -> bool:
    if isinstance(value, str):
        if _PLAIN_NUMBER.fullmatch(value):
            return True
        text = split_unit(value)[0]
        return parse_number(text, ".") is not None or parse_number(text, ",") is not None
    return not isinstance(value, bool | date | Nested)


def _as_float(value: Any) -> float:
    if isinstance(value, str):
        found = parse_number(value, ".")
        found = parse_number(value, ",") if found is None else found
        return np.nan if found is None else found
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else np.nan


def _has_fraction(value: object) -> bool:
    return not (isinstance(value, str) and value.isdecimal()) and _as_float(value) % 1 > 0


def _is_compact_date(numeral: float) -> bool:
    """Whether it is the size of 202405 or of 20240521."""
    size = float(numeral)
    return (195_001 <= size <= 205_012 or 19_000_101 <= size <= 21_001_231) and size % 1 == 0


def _holds_dates(name: str, sample: list[Any]) -> bool:
    hint = names.date_hint(name)

    def is_date(value: object) -> bool:
        if isinstance(value, date):
            return True
        try:
            if isinstance(value, str) and parse_day(value, None, numerals=hint == "date") is not None:
                return True
        except ReadsBothWays:
            return True
        numeral = _as_float(value)
        if numeral_day(numeral) is None:
            return False
        if hint is None:
            return _is_compact_date(numeral) and len(sample) >= 10
        return hint == "date" or numeral > 150_000 or _LIKELY_SERIALS[0] < numeral < _LIKELY_SERIALS[1]

    if hint is None:
        return _mostly(sample, is_date, 0.95 if _is_number(sorted(sample, key=str)[len(sample) // 2]) else 0.6)
    # Exports write 0 for no date.
    dated = [value for value in sample if value not in (0, "0")]
    return bool(dated) and _mostly(dated, is_date, 0.6)


def _holds_codes(table: Table, name: str, sample: list[Any]) -> bool:
    """Numbers that stand for kinds or places: named so, or a few that keep leading zeros."""
    padded = any(isinstance(value, str) and _PADDED_CODE.fullmatch(value) for value in sample)
    if not (padded or names.is_code(name)):
        return False
    if not names.allows_decimal_codes(name) and any(map(_has_fraction, sample)):
        return False
    distinct, filled = _variety(table, name)
    return distinct <= _NEARLY_UNIQUE * filled and (names.is_code(name) or distinct <= 100)


def _strays_are_few(table: Table, feature: Feature) -> bool:
    """Whether the cells that are not numbers are accidents, and not levels such as "Studio" or "12A"."""
    values, problems = parse_numbers(table, feature.name, feature)
    if not problems:
        return True
    known = values[~np.isnan(values)]
    share, kinds = len(problems) / (len(problems) + len(known)), len(set(problems.values()))
    variety = len(np.unique(known))
    if share > 0.02:
        distinct = table[feature.name].distinct
        strays = [str(distinct.values[code]) for code in np.unique(distinct.codes[list(problems)])]
        if variety <= 20 and len(problems) > 2 and all(map(_ON_THE_SCALE.fullmatch, strays)):
            return False
        labelled = kinds > 1 or names.is_code(feature.name)
        if labelled and all(map(_LETTERED.fullmatch, strays)) and not (known % 1).any():
            return False
    if share <= 0.02 or (share <= 0.1 and kinds <= 10):
        return True
    # Measurements seldom repeat, so they would make a poor category however many words are among them.
    return (kinds <= 10 and variety > 20) or (share <= 0.34 and variety > max(1, len(known) / 2))


def _is_yes_no(column: Column) -> bool:
    if isinstance(column, Numbers) or len(values := column.distinct.values) > 30:
        return False
    texts = {level_text(value).casefold() for value in values if isinstance(value, str | bool) and not is_blank(value)}
    answers = {YES_NO[text] for text in texts if text in YES_NO}
    # A lone letter beside other levels is a grade or a compass point.
    others = texts - YES_NO.keys() - {"0", "1"}
    return bool(answers) and (not others or (len(answers) == 2 and len(others) <= 2 and "s" not in others))
