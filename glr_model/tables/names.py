"""What a column's name suggests. Its values have the last word."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[#$€£/%]")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ID = _set("id ids uuid guid pid zpid fid oid gid uid identifier")
_ID_ALONE = _set("apn pin mls parcel parid folio bbl index idx order row rownames key ref reference serial record obs")
_NUMBERING = _set("no nr num number # code")
_NUMBERED = _set(
    "listing sale property house home account acct transaction document doc deed case object tax assessor "
    "unique instrument line item entry building parcel record row mls"
)
_CODE = _set(
    "id code cd type class subclass category zone zoning district borough ward tract neighborhood "
    "neighbourhood nbhd region county state city town commune municipality suburb subdivision fips"
)
_ZIP = _set("zip zipcode postcode postal postalcode plz postleitzahl cep pincode postnummer zcta")
_PROSE = _set("address addr description desc remarks notes note comments comment title name owner buyer seller")
_DATE = _set("date dates datum fecha dt timestamp datetime")
_NOT_DATE = _set("update candidate validate accommodate mandate consolidate")
_MOMENT = _set("sold closed closing listed recorded created updated time month period day when data ym yearmonth epoch")
_MOMENT_FILLER = _set("on at last sale of year unix transaction")
_SALE = _set(
    "sale sales sold sdate saledate solddate transaction close closed closing deed transfer settlement "
    "recorded recording mutation vente venta verkauf verkaufsdatum kaufdatum purchase contract resale"
)
_NOT_SALE = re.compile(r"buil[td]|constr|lease|renov|remod|birth|commenc|expir|prev|prior|baujahr|inspect|permit")
_MONEY = _set("price prices saleprice prix preis kaufpreis precio prezzo preco prijs $ € £ usd eur gbp amount amt cost")
_OF_A_PRICE = _set("commission fee duty stamp tax proceeds consideration")
_DERIVED = _set("per / psf psm ppsf ppsm ppsqft ppm ratio diff difference premium discount over % pct percent unit")
_PREDICTS_PRICE = re.compile(r"assess|apprais|^list|^ask|estimat|^prev|^prior")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Sale Price, SalePrice and sale_price_2 are all ("sale", "price")."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(word.lower() for word in _WORD.findall(plain))


@lru_cache(maxsize=4096)
def says_anything(name: str) -> bool:
    """Whether numbers under this name might be anything but plain numbers."""
    return any(test(name) for test in (is_unnamed, is_identifier, is_code, is_zip, date_hint))


def is_unnamed(name: str) -> bool:
    return name.startswith("Unnamed: ")


def is_identifier(name: str) -> bool:
    parts = words(name)
    if any(part in _ID or (part.endswith("id") and part[:-2] in _NUMBERED) for part in parts):
        return True
    # "Parcel No" is one, but "parcel area" and "number of rooms" are not.
    numbering = [part for part in parts if part in _ID_ALONE or part in _NUMBERING]
    return bool(numbering) and all(part in numbering or part in _NUMBERED for part in parts)


def is_code(name: str) -> bool:
    """Whether whole numbers under this name stand for kinds or places, and not for amounts."""
    parts = words(name)
    if not parts or not {"per", "by", "in", "to", "from", "of", "distance", "dist", "population"}.isdisjoint(parts):
        return False
    return parts[-1] in _CODE or parts[0] in ("id", "code") or is_identifier(name)


def is_zip(name: str) -> bool:
    parts = [part for part in words(name) if part not in ("code", "cd", "plus")]
    return bool(parts) and (parts[-1] in _ZIP or parts == ["post"]) and {"per", "by", "in", *_MONEY}.isdisjoint(parts)


def is_prose(name: str) -> bool:
    return not _PROSE.isdisjoint(words(name))


def date_hint(name: str) -> Literal["date", "maybe"] | None:
    """Whether bare numbers under this name are dates: "sale date" says so, and "sold" or "month" may."""
    parts = words(name)
    if not {"days", "since", "age", "to", *_MONEY}.isdisjoint(parts):
        return None
    if any(part in _DATE or (part.endswith(("date", "datum")) and part not in _NOT_DATE) for part in parts):
        return "date"
    known = all(part in _MOMENT or part in _MOMENT_FILLER for part in parts)
    return "maybe" if known and not _MOMENT.isdisjoint(parts) else None


def sale_date_rank(name: str) -> int:
    """3 if named as the date of sale, 2 as just a date, 1 as something else, 0 as what cannot be it."""
    parts = words(name)
    if any(map(_NOT_SALE.match, parts)):
        return 0
    if not _SALE.isdisjoint(parts):
        return 3
    return (
        2
        if all(part in _DATE or part in ("month", "year", "quarter", "period", "time", "day") for part in parts)
        else 1
    )


@lru_cache(maxsize=4096)
def axis(name: str) -> Literal["latitude", "longitude", "x", "y"] | None:
    parts = set(words(name))
    if parts & {"lat", "latitude", "lattitude", "latitud", "breitengrad"}:
        return "latitude"
    if parts & {"lon", "lng", "long", "longitude", "longtitude", "longitud", "langengrad"}:
        return "longitude"
    parts -= {"coord", "coords", "coordinate", "point", "utm", "centroid", "geo", "pos"}
    if len(parts) == 1 and parts <= {"x", "xcoord", "easting"}:
        return "x"
    return "y" if len(parts) == 1 and parts <= {"y", "ycoord", "northing"} else None


@lru_cache(maxsize=4096)
def made_from_target(name: str, target: str) -> int:
    """2 if named as a rate or a difference of the target, 1 as the target again, and otherwise 0."""
    parts = words(name)
    if not _DERIVED.isdisjoint(parts) or "priceper" in "".join(parts):
        return 2
    if any(map(_PREDICTS_PRICE.search, parts)):
        return 0
    own = words(target)[-1:]
    return int(any(part in _MONEY or part in _OF_A_PRICE or part in own or "price" in part for part in parts))


@lru_cache(maxsize=4096)
def is_price_rate(name: str) -> bool:
    """Named outright as a price per unit of area."""
    parts = set(words(name))
    area = parts & {"sqft", "sf", "ft", "foot", "sqm", "m", "meter", "metre"}
    return bool(parts & {"psf", "ppsf", "ppsm"} or (area and parts & {"price", "prix", "preis", "$", "€", "£"}))
