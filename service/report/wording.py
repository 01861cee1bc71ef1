"""Numbers as a reader would say them."""

from datetime import date, timedelta

from glr_model.data.features import Feature
from glr_model.report.accuracy import WeakSpot
from glr_model.results import Notice

UNDEFINED = "–"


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
    return f"{value:.6g}".replace("-", "−")


def percent(share: float | None, places: int = 0) -> str:
    return UNDEFINED if share is None else f"{share:,.{places}%}"


def change(effect: float, relative: bool) -> str:
    size = percent(abs(effect), 1 if abs(effect) < 0.1 else 0) if relative else amount(abs(effect))
    return ("−" if effect < 0 else "+") + size


def month(day: float) -> str:
    return f"{date(1970, 1, 1) + timedelta(days=float(day)):%B %Y}"


def value_of(feature: Feature, number: float) -> str:
    if feature.type == "date":
        return feature.show(number)
    # It may be a year.
    return f"{number:.0f}" if 1000 <= number < 2100 else amount(number, 2 if abs(number) < 10 else 3)


def weak_spot(spot: WeakSpot) -> str:
    feature, edge = spot.feature, spot.high if spot.low is None else spot.low
    if edge is None:
        return f"is {spot.level}"
    value = amount(edge, 2) if feature is None else value_of(feature, edge)
    less, more = ("earlier", "later") if feature and feature.type == "date" else ("less", "more")
    return f"is about {value} or {less if spot.low is None else more}"


def warning(notice: Notice) -> str:
    if notice["code"] == "unreadable_values":
        # The card's own message quotes one sale's cell.
        return f"{notice['count']:,} of the cells in “{notice['field']}” could not be read, and count as unknown."
    return notice["message"]
