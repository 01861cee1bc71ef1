"""Numbers as people write them: $520,000, 1.033.500,00 €, (12.5), 3%, $450K."""

import re
import unicodedata
from collections.abc import Iterable

from .spelling import DecimalMark

_CURRENCY = (
    r"(?:[a-z]{1,2}\$|[$€£¥₹₩₪₺₽₱฿₫₦￥円元]|usd|eur|euros?|gbp|cad|aud|nzd|chf|sgd|hkd|jpy|cny|rmb|inr|sek|nok|dkk"
    r"|pln|czk|huf|brl|mxn|zar|aed|kr\.?|zł|kč|rs\.?|fr\.)"
)
_SCALES = {
    -2: "%",
    3: "k",
    4: "万",
    5: "l lac lacs lakh lakhs",
    6: "m mm mn mio million",
    7: "cr crore crores",
    8: "億 亿",
    9: "b bn billion",
}
_POWERS = {scale: power for power, scales in _SCALES.items() for scale in scales.split()}
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<open>\()? ?(?P<inner_sign>[-+]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?(?:[.,](?!-))?)(?:e(?P<exponent>[-+]?[0-9]{1,4000}))?(?:[.,]-{1,2})?"
    rf" ?(?P<scale>{'|'.join(_POWERS)})?(?:(?<=mio)\.)? ?(?P<after>{_CURRENCY})? ?(?(open)\))(?P<last_sign>-?)"
)
# Each unit's spellings, without spaces, full stops or a plural's s.
_UNIT_SPELLINGS = (
    "sqft sqfeet squarefeet squarefoot sf ft2",
    "m2 sqm squaremeter squaremetre qm mq м2 квм 平米 平方米",
    "sqyd sqyrd sqyard",
    "acre ac",
    "ha hectare",
    "ft feet",
    "m meter metre",
    "km",
    "mi mile",
    "year yr annually 年 년",
    "month mo monthly",
    "day",
    "min minute",
    "bed bedroom bd br",
    "bath bathroom ba",
    "°",
)
_UNITS = {spelling: line.split()[0] for line in _UNIT_SPELLINGS for spelling in line.split()}
_SQUARE_METRES = {"sqft": 0.09290304, "m2": 1.0, "sqyd": 0.83612736, "acre": 4046.8564224, "ha": 10_000.0}
_MEASURE = re.compile(rf"(.*?[0-9](?: ?{_CURRENCY})?) ?(/|per )?([^0-9]+2?)", re.IGNORECASE)
_PLAIN_FRACTION = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
_DASH = re.compile("[-–—~～〜]| to ")
_PLAIN_FORMS = str.maketrans("−–’－＋＄％，．０１２３４５６７８９", "--'-+$%,.0123456789")


def _digits_pattern(mark: str, other: str) -> re.Pattern[str]:
    # Thousands come in threes, or in India in twos before the last three.
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+{re.escape(other)}[0-9]{{3}}"
    return re.compile(rf"(?P<whole>[0-9]*|{grouped})(?:[{mark}](?P<fraction>[0-9]*))?")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
_SEPARATORS = str.maketrans("", "", ".,' ")


def parse_number(text: str, mark: DecimalMark) -> float | None:
    """The number that `text` spells, if any. Plain notation is understood under either mark."""
    amount = _amount(text)
    if amount is None:
        return None
    digits = _DIGITS[mark].fullmatch(amount["digits"])
    if digits is None and "," not in amount["digits"]:
        digits = _DIGITS["."].fullmatch(amount["digits"])
    signs = "".join(amount[part] or "" for part in ("sign", "open", "inner_sign", "last_sign"))
    scale = amount["scale"]
    # Without a currency, "12 m" is a length and "12B" a flat.
    money = amount["before"] or amount["after"]
    if digits is None or len(signs) > 1 or (scale in ("m", "mm", "b", "l") and not money and not _millions(text)):
        return None
    # Scaling through the exponent rounds once, so that 4.35M is exactly 4350000.
    power = int(amount["exponent"] or 0) + _POWERS.get(scale, 0)
    size = float(f"0{digits['whole'].translate(_SEPARATORS)}.{digits['fraction'] or 0}e{power}")
    return -size if signs in ("-", "(") else size


def split_unit(text: str) -> tuple[str, str | None]:
    """1,850 and "sqft" from "1,850 sq. ft."; $215 and "/sqft" from "$215/sqft"."""
    text = text.strip()
    if len(text) < 60 and (found := _MEASURE.fullmatch(text)):
        amount, per, written = found.groups()
        unit = _UNITS.get(re.sub(r"[. ]", "", unicodedata.normalize("NFKC", written).lower()).removesuffix("s"))
        # "1.2M" and "$1.2m" are millions.
        if unit and not (unit == "m" and (written == "M" or not amount[0].isdecimal())):
            return amount, f"/{unit}" if per else unit
    return text, None


def parse_measure(text: str, mark: DecimalMark, unit: str) -> float | None:
    """The number of `unit` that `text` spells. Listings give small lots in square feet, and large ones in acres."""
    amount, written = split_unit(text)
    if written != unit and written in _SQUARE_METRES and unit in _SQUARE_METRES:
        size = parse_number(amount, mark)
        return size and round(size * _SQUARE_METRES[written] / _SQUARE_METRES[unit], 9)
    return parse_number(amount if written == unit else text, mark)


def parse_range(text: str, mark: DecimalMark, unit: str | None) -> float | None:
    """The middle of a narrow range, such as 1950 - 2050."""
    ends = _DASH.split(text) if len(text) < 60 else []
    if len(ends) != 2:
        return None
    low, high = (parse_measure(end, mark, unit) if unit else parse_number(end, mark) for end in ends)
    return (low + high) / 2 if low and high and low < high <= 3 * low else None


def marks_shown(texts: Iterable[str]) -> tuple[int, int, str | None]:
    """How many `texts` need a decimal point, how many a decimal comma, and one that reads both ways."""
    points, commas, either = 0, 0, None
    for text in texts:
        if _PLAIN_FRACTION.fullmatch(text):
            points += 1
            continue
        amount = _amount(split_unit(text)[0]) if "." in text or "," in text else None
        if amount is None or not ("." in amount["digits"] or "," in amount["digits"]):
            continue
        point, comma = (bool(_DIGITS[mark].fullmatch(amount["digits"])) for mark in ".,")
        if point and comma:
            if amount["scale"] or amount["exponent"]:
                point = "." in amount["digits"]
            elif amount["before"] or amount["after"]:
                # Money is not written to three decimals.
                point = "," in amount["digits"]
            else:
                either = text
                continue
            comma = not point
        points += point
        commas += comma
    return points, commas, either


def _amount(text: str) -> re.Match[str] | None:
    text = " ".join(text.lower().split())
    if not text.isascii():
        text = text.translate(_PLAIN_FORMS)
    # Accountants put a negative amount in brackets, with its currency inside or out.
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1].strip()}"
    return _AMOUNT.fullmatch(text)


def _millions(text: str) -> bool:
    return text.rstrip().endswith("M")
