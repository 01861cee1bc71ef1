"""One value, read against a feature. Requests and whole columns both come through here.

Each reader raises ValueError with the reason and the fix.
"""

import math
import re
import unicodedata
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from ...errors import quoted
from .dates import EPOCH, ReadsBothWays, dotted_month, iso_day, numeral_day, parse_day
from .numerals import parse_measure, parse_number, parse_range

if TYPE_CHECKING:
    from ..features import Feature

# Squares and sums of anything smaller stay finite.
LARGEST = 1e100
TOO_LARGE = "is infinite or beyond ±1e100. Correct it, or leave it blank."
BLANK_LABEL = "(blank)"
_DASHES = ("-", "--", "---", "–", "—", "$-", "$ -", "- €")
_SPREADSHEET_ERRORS = (
    *("#n/a", "#na", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"),
    *("#spill!", "#calc!", "#error!", "#field!", "#blocked!", "#unknown!", "#getting_data"),
)
BLANKS = frozenset(
    (
        "",
        ".",
        "?",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "nat",
        "null",
        "<na>",
        "\\n",
        BLANK_LABEL,
        *_DASHES,
        *_SPREADSHEET_ERRORS,
    )
)
YES_NO = dict.fromkeys(("yes", "y", "true", "t", "oui", "ja", "si", "sí", "vrai", "wahr"), "yes") | dict.fromkeys(
    ("no", "n", "false", "f", "non", "nein", "nee", "faux", "falsch"), "no"
)

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\xad"))
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECIMAL = re.compile(r"(-?)([0-9]+)(?:,([0-9]{1,2})|\.([0-9]+))?")
_ZIP = re.compile(r"([0-9]{1,5})(?:[.,]0+|-|[-+ ] ?[0-9]{4})?|([0-9]{4,5})[0-9]{4}(?:\.0+)?")
_ZIP_PLUS_FOUR = re.compile(r"[0-9]{3} [0-9]{4}|[0-9]{3}-[0-9]{4}")


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return " ".join(value.split()).lower() in BLANKS
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def number(value: object, feature: "Feature") -> float:
    """A plain number, or text as the training file spelled it. NaN for a blank."""
    if isinstance(value, str):
        mark, unit = feature.spelling.decimal_mark, feature.spelling.unit
        found = parse_measure(value, mark, unit) if unit else parse_number(value, mark)
        if found is None:
            found = parse_range(value, mark, unit)
        if found is None and value.strip().lower().lstrip("+-") in ("inf", "infinity", "∞"):
            found = math.inf
    else:
        found = _real(value)
    if found is None:
        if _is_unknown(value) or stray_key(value) in feature.spelling.strays:
            return math.nan
        example = f"1234{feature.spelling.decimal_mark}5"
        raise ValueError(f"{quoted(value)} is not a number. Write it like {example}, or leave it blank.")
    if abs(found) > LARGEST:
        raise ValueError(f"{quoted(value if isinstance(value, str) else found)} {TOO_LARGE}")
    return math.nan if found in feature.spelling.unknowns else found


def day_number(value: object, feature: "Feature") -> float:
    """Days since 1970-01-01. NaN for a blank."""
    try:
        day = _day_number(value, feature)
    except ValueError:
        if stray_key(value) in feature.spelling.strays:
            return math.nan
        raise
    return math.nan if day in feature.spelling.unknowns else day


def stray_key(value: object) -> str:
    """Enough of a cell to know it again, whatever time of day follows a date."""
    return _SURROGATE.sub("", str(value)).strip()[:10].casefold()


def _day_number(value: object, feature: "Feature") -> float:
    if type(value) is str and (day := iso_day(value)) is not None:
        return float(day)
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[D]").item()
    if _is_unknown(value):
        return math.nan
    if feature.spelling.dotted_months and (first := dotted_month(value)) is not None:
        return float(first)
    day = None
    if isinstance(value, date):
        day = value.toordinal() - EPOCH
    elif isinstance(value, str):
        try:
            day = parse_day(value, feature.spelling.date_order)
        except ReadsBothWays:
            raise ValueError(
                f"{quoted(value)} could have the day or the month first. Write it like 2024-05-21."
            ) from None
    elif (numeral := _real(value)) is not None:
        day = numeral_day(numeral)
    if day is None:
        order = {"dmy": " with the day first", "mdy": " with the month first", None: ""}
        raise ValueError(
            f"{quoted(value)} is not a date{order[feature.spelling.date_order]}. Write it like 2024-05-21."
        )
    return float(day)


def level_key(value: object, feature: "Feature") -> str | None:
    """What all spellings of one level have in common. None for a blank."""
    if type(value) is str and len(value) == 5 and feature.type == "zip" and value.isascii() and value.isdecimal():
        return value
    if is_blank(value):
        return None
    text = level_text(value)
    if not text.isascii():
        text = " ".join(unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).split())
    # "Elm St." is "Elm St".
    text = text.casefold().rstrip(". ") or text
    if feature.type == "zip":
        if isinstance(value, bool):
            raise ValueError(f"{quoted(value)} is not a postal code. Give it as text, like '02139'.")
        # A spreadsheet's user types '02139 to keep the zero.
        text = text.lstrip("'")
        # Japan's 100-0001 is a whole code, not a ZIP+4.
        if (found := _ZIP.fullmatch(text)) and not _ZIP_PLUS_FOUR.fullmatch(text):
            return (found[1] or found[2]).zfill(5)
        text = text.removesuffix(".0").replace(" ", "").replace("-", "")
        return text.lstrip("0").zfill(5) if text.isdecimal() else text.upper()
    if found := _DECIMAL.fullmatch(text):
        fraction = (found[3] or found[4] or "").rstrip("0")
        text = f"{found[1]}{found[2].lstrip('0') or 0}.{fraction}".rstrip(".")
    if feature.spelling.yes_no:
        return YES_NO.get(text) or {"1": "yes", "0": "no"}.get(text, text)
    return text


def level_text(value: object) -> str:
    """A level as it is shown."""
    if isinstance(value, str):
        if not value.isascii():
            # JSON can carry half of a surrogate pair, which cannot be written out again.
            value = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", value))
        return " ".join(value.split())
    if isinstance(value, bool | np.bool_ | date):
        return str(value).lower()
    numeral = _real(value)
    if numeral is None or not math.isfinite(numeral):
        raise ValueError(
            f"{quoted(value if numeral is None else numeral)} is not a level. Give text or a finite number."
        )
    return str(value) if isinstance(value, int | np.integer) else repr(numeral).removesuffix(".0")


def _is_unknown(value: object) -> bool:
    # "None" is an answer in a category, but in a column of numbers or dates it is a blank.
    return is_blank(value) or (isinstance(value, str) and value.strip().lower() == "none")


def _real(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, float | int | Real | Decimal):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None
