"""Numbers as a reader would say them."""

from datetime import date, timedelta

from glr_model.data.features import Feature
from glr_model.evaluation.bins import Bins
from glr_model.evaluation.weak_spots import WeakSpot
from glr_model.results import Notice

UNDEFINED = "–"
_RELATIONS = {"=": "is {}", "≥": "is {} or more", "≤": "is {} or less", ">": "is over {}"}
_DATE_RELATIONS = {"=": "is {}", "≥": "is {} or later", "≤": "is {} or earlier", ">": "is after {}"}


def amount(value: float | None, digits: int = 3) -> str:
    """Rounded to `digits` significant ones."""
    if value is None:
        return UNDEFINED
    rounded = float(f"{value:.{digits}g}")
    return (f"{rounded:,.0f}" if 1000 <= abs(rounded) < 1e15 else f"{rounded:g}").replace("-", "−")


def short(value: float) -> str:
    """For an axis."""
    for least, unit, suffix in ((1e9, 1e9, "bn"), (1e6, 1e6, "M"), (1e4, 1e3, "k")):
        if least <= abs(value) < 1e15:
            return amount(value / unit, 5) + suffix
    return f"{value:,.6g}".replace("-", "−")


def percent(share: float | None, places: int = 0) -> str:
    return UNDEFINED if share is None else f"{share:,.{places}%}"


def change(effect: float, relative: bool) -> str:
    size = percent(abs(effect), 1 if abs(effect) < 0.0995 else 0) if relative else amount(abs(effect))
    return ("" if not size.strip("0.%") else "−" if effect < 0 else "+") + size


def decimals(value: float | None, places: int) -> str:
    return UNDEFINED if value is None else f"{value:z.{places}f}".replace("-", "−")


def month(day: float | str) -> str:
    return f"{_date(day):%B %Y}"


def day(day: float | str) -> str:
    return f"{_date(day).day} {month(day)}"


def period(first: str, last: str) -> str:
    """Sales that are dated by the month alone all fall on a first."""
    write = month if _date(first).day == _date(last).day == 1 else day
    return f"{write(first)} to {write(last)}"


def _date(day: float | str) -> date:
    """From ISO text, or from days since 1970. An average of whole days may fall just short of one."""
    return date.fromisoformat(day[:10]) if isinstance(day, str) else date(1970, 1, 1) + timedelta(days=round(day))


def holds_years(bins: Bins) -> bool:
    values = bins.centre[bins.centre != 0]
    return bool(len(values) and values.min() >= 1600 and 1900 <= values.max() <= 2100)


def weak_spot(spot: WeakSpot, feature: Feature | None, bins: Bins | None) -> str:
    """With every digit, since the sales were counted by this very value."""
    if isinstance(spot.value, str):
        return f"is {spot.value or 'blank'}"
    if feature and feature.type == "date":
        return _DATE_RELATIONS[spot.relation].format(day(spot.value))
    grouping = "" if bins and holds_years(bins) else ","
    return _RELATIONS[spot.relation].format(f"{spot.value:{grouping}.12g}".replace("-", "−"))


def warning(notice: Notice) -> str:
    if notice["code"] == "unreadable_values":
        # The card's own message quotes one sale's cell.
        return f"{notice['count']:,} of the cells in “{notice['field']}” could not be read, and count as unknown."
    return notice["message"]
