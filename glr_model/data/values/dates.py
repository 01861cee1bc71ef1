"""Dates as people write them. A date is the calendar day as written: times and zones are dropped."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date

from .spelling import DateOrder

YEAR = 365.25  # days
EPOCH = date(1970, 1, 1).toordinal()
SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal() - EPOCH

# English, French, German, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "jan january janv janvier januar janner ene enero gen gennaio janeiro januari",
    "feb february fev fevr fevrier februar febrero febbraio fevereiro februari",
    "mar march mars marz mrz marzo marco mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juin juni junio giu giugno junho",
    "jul july juil juillet juli julio lug luglio julho",
    "aug august aout ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october octobre okt oktober octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december decembre dez dezember dic diciembre dicembre dezembro",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_ISO = re.compile(
    r"[12][0-9]{3}([-/])[0-9]{2}\1[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,9})?(?:Z|\+00)?)?"
)
_TIME = re.compile(
    r"(?:(?:t|,? (?:at )?|:)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?|(?<=\d{8})t\d{4,6}(?:\.\d+)?)"
    r"(?: ?(?:z|utc|gmt|[a-z]{1,4}t)\b)?(?: ?[-+]\d\d(?::?\d\d)?)?(?: \([a-z ]+\))?"
)
_WEEKDAY = re.compile(r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? ")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|at)\b")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년m] ?(\d\d?)(?: ?[-/.月월] ?(\d\d?)[日일.]?|[月월])?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_DOTTED_MONTH = re.compile(r"(\d{4})\.(\d\d?)")
_QUARTER_WORD = r"(?:[qtk]|quart[a-z]+|trim[a-z]*|kw[a-z]*|kvartal|кв[а-я]*|四半期|季度?|분기)\.?"
_ORDINAL_QUARTER = rf"(?:{_QUARTER_WORD} ?[1-4]|第?[1-4](?:\.|[a-z]{{1,3}} )? ?{_QUARTER_WORD})"
_QUARTER = re.compile(rf"(\d{{4}})[-/ 年년]? ?({_ORDINAL_QUARTER})|({_ORDINAL_QUARTER})[-/ ]?(\d{{4}})")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_NUMERAL = re.compile(r"-?\d+(?:\.\d+)?(?:e\+?\d\d?)?")
_WORDS = re.compile(r"[a-z]+|\d+|[^-/., ']")


class ReadsBothWays(ValueError):
    """A date such as 01/02/2024, with nothing to say which part is the month."""


def iso_day(text: str) -> int | None:
    """The quick way, for the commonest spelling: 2024-05-21, perhaps with a time."""
    if not _ISO.fullmatch(text):
        return None
    try:
        return date.fromisoformat(text[:10].replace("/", "-")).toordinal() - EPOCH
    except ValueError:
        return None


def parse_day(text: str, order: DateOrder | None, *, numerals: bool = True) -> int | None:
    """Days since 1970-01-01, if `text` is a date. With `numerals`, a bare number may be one."""
    if len(text) > 80:
        return None
    if (day := iso_day(text)) is not None:
        return day
    whole = _plain(text).rstrip(",")
    if _NUMERAL.fullmatch(whole):
        return numeral_day(float(whole)) if numerals else None
    text = _TIME.sub("", whole)
    if found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return _day(int(found[1]), int(found[2]), int(found[3] or 1))
    if found := _YEAR_LAST.fullmatch(text):
        year, first, second = _year(found[4]), int(found[1]), int(found[3])
        day_first, month_first = _day(year, second, first), _day(year, first, second)
        if order is not None:
            return day_first if order == "dmy" else month_first
        if day_first is None or month_first is None or day_first == month_first:
            return month_first if day_first is None else day_first
        raise ReadsBothWays(text)
    if found := _MONTH_YEAR.fullmatch(text):
        return _day(int(found[2]), int(found[1]), 1)
    if found := _QUARTER.fullmatch(text):
        return _day(int(found[1] or found[4]), 3 * int(re.sub(r"\D", "", found[2] or found[3])) - 2, 1)
    return _day_with_month_name(_WORDS.findall(_FILLER.sub(" ", _WEEKDAY.sub("", text))))


def numeral_day(value: float) -> int | None:
    """The day meant by a year, 202405, 20240521, a spreadsheet's serial or a Unix time, told apart by size."""
    if not abs(value) < 1e19:
        return None
    whole = int(value)
    if 1000 <= value < 2200:
        start = date(whole, 1, 1).toordinal() - EPOCH
        return start + int((value - whole) * YEAR)
    if 2200 <= value < 80_000:
        return whole + SPREADSHEET_EPOCH
    if 150_001 <= value <= 219_912:
        return _day(whole // 100, whole % 100, 1)
    if 15_000_101 <= value <= 21_991_231:
        return _day(whole // 10_000, whole // 100 % 100, whole % 100)
    if 1.9e13 <= value < 2.2e13:
        return numeral_day(whole // 10**6)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 3e7 <= abs(value) / per_second < 7e9:
            return whole // (86_400 * per_second)
    return None


def dotted_month(value: object) -> int | None:
    """The first day of a month written 2024.05. As a number, October has lost its zero."""
    found = _DOTTED_MONTH.fullmatch(str(value).strip())
    return found and _day(int(found[1]), int(found[2].ljust(2, "0")), 1)


def orders_shown(texts: Iterable[str]) -> tuple[int, int, str | None]:
    """How many `texts` need the day first, how many the month first, and one that reads both ways."""
    day_first, month_first, either = 0, 0, None
    for text in texts:
        if len(text) <= 80 and (found := _YEAR_LAST.fullmatch(_TIME.sub("", _plain(text)))):
            first, second = int(found[1]), int(found[3])
            day_first += second <= 12 < first <= 31
            month_first += first <= 12 < second <= 31
            if first != second and 0 < first <= 12 and 0 < second <= 12:
                either = either or text
    return day_first, month_first, either


def _plain(text: str) -> str:
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
        # Korean syllables came apart too.
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.lower().split())


def _day_with_month_name(words: list[str]) -> int | None:
    numbers = [word for word in words if word.isdecimal()]
    names = [word for word in words if not word.isdecimal()]
    if len(names) != 1 or names[0] not in _MONTHS or len(numbers) not in (1, 2):
        return None
    if len(numbers[0]) == 4:
        numbers.reverse()
    # A lone short number is a year only after its month, as in a spreadsheet's "May-24".
    if len(numbers[-1]) not in (2, 4) or (len(words) == 2 and len(words[0]) == 2):
        return None
    return _day(_year(numbers[-1]), _MONTHS[names[0]], int(numbers[0]) if len(numbers) == 2 else 1)


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 50 else 1900)


def _day(year: int, month: int, day: int) -> int | None:
    try:
        return date(year, month, day).toordinal() - EPOCH if year >= 1000 else None
    except (ValueError, OverflowError):
        return None
