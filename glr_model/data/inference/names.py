"""What a column's name suggests. Its values have the last word."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from ..values.spelling import DateOrder

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[#$€£/%]")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ID = _set("id ids uuid guid pid zpid fid oid gid uid identifier")
_PARCEL = _set("apn pin pid zpid parcel parid folio bbl uprn")
_PROPERTY = _PARCEL | _set("parcelle property house home account acct address addr")
_DEED = _set("sale deed mutation transaction document doc instrument recording excise listing mls")
_ID_ALONE = _PARCEL | _set("mls index idx order row rownames key ref reference serial record obs book page phone")
_NUMBERING = _set("no nr nbr num number nummer # code")
_NUMBERED = (_PROPERTY | _DEED) | _set("object tax assessor building agent s sl sr and")
# Capitals run together, as in MLSNUM.
_RUN_TOGETHER = frozenset(stem + end for stem in _NUMBERED | _ID_ALONE for end in ("id", *_NUMBERING))
_PREPOSITIONS = _set("per by in to from of at")
_CODE = _set(
    "id code cd type class subclass category zone zoning district borough ward tract neighborhood "
    "neighbourhood nbhd region county state city town commune municipality suburb subdivision fips geoid blockgroup "
    "block"
)
_AMOUNTS = _set("distance dist miles km population pop density income median mean avg average rate pct percent score")
_ZIP = _set("postcode postal postalcode plz postleitzahl cep pincode postnummer zcta npa eircode")
_PROSE = _set("address addr description name owner buyer seller")
_DATE = _set("date dates datum fecha dt timestamp datetime")
_WHEN = _DATE | _set("year yr yyyy quarter month period day time")
_MOMENT = _set("sold closed closing listed recorded created updated time month period day when data ym yearmonth epoch")
_MOMENT_FILLER = _set("on at last sale of year unix transaction")
_SALE = re.compile(
    r"sale|sold|datesold|sdate|transact|transfer|clos|resale|purchase|mutation|vent[ae]|(ver)?k(auf|oop)"
)
_PAPERWORK = _set("deed settlement recorded recording contract")
_NOT_SALE = re.compile(r"buil[td]|constr|lease|renov|remod|birth|commenc|expir|prev|prior|baujahr|inspect|permit")
_VALIDITY = re.compile(r"(in|un|dis|non)?(valid|qualif|arms?(length)?$|usab|gultig)|foreclos|distress|related")
_EXTRA = re.compile(r"garag|park|basement|bsmt|cellar|pool|porch|deck|balcon|terra[cs]|garden|fee$|hoa$")
_KIND = _set("type kind condition code cd nature terms reason status market non is family of")
_MONEY = _set("price prices saleprice prix preis kaufpreis precio prezzo preco prijs $ € £ usd eur gbp amount amt cost")
_OF_A_PRICE = _set("commission fee duty stamp tax proceeds consideration")
_DERIVED = _set("per / psf psm ppsf ppsm ppsqft ppm ratio diff difference premium discount over % pct percent unit")
_PREDICTS_PRICE = re.compile(r"assess|apprais|^list|^ask|estimat|^prev|^prior")


# How much a name is like that of the sale date, from the least.
DateRank = IntEnum("DateRank", "NOT_A_SALE OTHER SOME_SALE JUST_A_DATE PAPERWORK THE_SALE", start=0)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Sale Price, SalePrice and sale_price_2 are all ("sale", "price")."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(word.lower() for word in _WORD.findall(plain))


@lru_cache(maxsize=4096)
def may_not_be_an_amount(name: str) -> bool:
    """Whether numbers under this name might be anything but plain numbers."""
    return any(test(name) for test in (is_unnamed, is_identifier, is_numbering, is_code, is_zip, date_hint))


def is_unnamed(name: str) -> bool:
    """As this reader, pandas, readr or pandas' Parquet files call a column that had no name."""
    return name.startswith(("Unnamed: ", "...", "__index_level_"))


def is_identifier(name: str) -> bool:
    parts = words(name)
    if any(part in _ID or part in _RUN_TOGETHER for part in parts):
        return True
    # "Parcel No" is one, but "parcel area" and "number of rooms" are not.
    numbering = [part for part in parts if part in _ID_ALONE or part in _NUMBERING]
    return bool(numbering) and all(part in numbering or part in _NUMBERED for part in parts)


def is_numbering(name: str) -> bool:
    """As "Objekt-Nr." is, but "Floor No" too: only the values can tell them apart."""
    return not _NUMBERING.isdisjoint(words(name)[-1:])


def identifies(name: str) -> Literal["property", "deed"] | None:
    """What an identifier of this name is likely to stand for."""
    stems = {re.sub(r"(?<=...)(id|no|num|nbr)$", "", part) for part in words(name)} | set(words(name))
    return "deed" if stems & _DEED else "property" if stems & _PROPERTY else None


def tells_of_terms(name: str) -> Literal["validity", "kind"] | None:
    """Whether a column is named as saying if a sale is a valid one, or only what kind of sale it is."""
    parts = words(name)
    if any(map(_VALIDITY.match, parts)):
        return "validity"
    is_of_sale = len(parts) > 1 and (_DEED | _KIND).issuperset(parts) and not {*_DEED, "market"}.isdisjoint(parts)
    return "kind" if is_of_sale else None


def earlier_sale(name: str, target: str) -> Literal["number", "date"] | None:
    """The type of `last_sale_price` or `last_sale_date`. Where that price is the target, it is no earlier sale."""
    kinds: dict[tuple[str, ...], Literal["number", "date"]] = {
        ("last", "sale", "price"): "number",
        ("last", "sale", "date"): "date",
    }
    return None if words(target)[:2] == ("last", "sale") else kinds.get(words(name))


def is_year_of_sale(name: str) -> bool:
    return sale_date_rank(name) == DateRank.THE_SALE and not {"year", "yr"}.isdisjoint(words(name))


def is_an_extra(name: str) -> bool:
    """Whether it measures something that many houses lack."""
    return any(map(_EXTRA.match, words(name)))


def is_money(name: str) -> bool:
    return any(part in _MONEY or "price" in part or part in ("valeur", "consideration") for part in words(name))


def is_code(name: str) -> bool:
    """Whether whole numbers under this name stand for kinds or places, and not for amounts."""
    # "Tax class at sale" is a class, and "income by district" an income.
    parts = tuple(takewhile(lambda part: part not in _PREPOSITIONS, words(name)))
    if not parts or (parts[-1] not in ("id", "code", "cd") and not _AMOUNTS.isdisjoint(parts)):
        return False
    is_kind = parts[-1] in _CODE or parts[-1].endswith(("code", "phone"))
    return is_kind or parts[0] in ("id", "code") or parts[:2] == ("census", "block") or is_identifier(name)


def allows_decimal_codes(name: str) -> bool:
    """Census tracts, and the neighbourhood codes made from them, look like 4031.01."""
    return words(name)[-1:] in (("tract",), ("code",), ("cd",))


def is_zip(name: str) -> bool:
    parts = [part for part in words(name) if part not in ("code", "cd", "plus")]
    if not parts or not {"per", "by", "in", *_MONEY}.isdisjoint(parts):
        return False
    return parts[-1] in _ZIP or parts[-1].endswith(("zip", "zipcode")) or parts == ["post"]


def is_prose(name: str) -> bool:
    return not _PROSE.isdisjoint(words(name))


def date_hint(name: str) -> Literal["date", "maybe"] | None:
    """Whether bare numbers under this name are dates: "sale date" says so, and "sold" or "month" may."""
    parts = words(name)
    if not {"days", "since", "age", "to", *_MONEY}.isdisjoint(parts):
        return None
    if any(part in _DATE or part.endswith(("date", "datum")) for part in parts):
        return "date"
    known = all(part in _MOMENT or part in _MOMENT_FILLER for part in parts)
    return "maybe" if known and not _MOMENT.isdisjoint(parts) else None


def sale_date_rank(name: str, target: str = "") -> DateRank:
    parts = words(name)
    if any(map(_NOT_SALE.match, parts)):
        return DateRank.NOT_A_SALE
    # Any further word may make it another sale, as "last" or "first" does, unless the target has it too.
    further = {part for part in parts if len(part) > 2 and not _SALE.match(part)} - _WHEN - _PROPERTY - {*words(target)}
    is_of_sale = any(map(_SALE.match, parts))
    if is_of_sale and not further:
        return DateRank.THE_SALE
    if not _PAPERWORK.isdisjoint(parts):
        return DateRank.PAPERWORK
    return DateRank.SOME_SALE if is_of_sale else DateRank.JUST_A_DATE if _WHEN.issuperset(parts) else DateRank.OTHER


def date_order(name: str) -> DateOrder | None:
    """The order that a name such as "Date of Sale (dd/mm/yyyy)" states."""
    found = re.search(r"\b(?:(dd?\W?mm?)|mm?\W?dd?)\W?yy", name.lower())
    return found and ("dmy" if found[1] else "mdy")


@lru_cache(maxsize=4096)
def axis(name: str) -> Literal["latitude", "longitude", "x", "y"] | None:
    # From the end, for a flattened record such as "latLong.longitude".
    for part in reversed(words(name)):
        if part in ("lat", "latitude", "lattitude", "latitud", "breitengrad"):
            return "latitude"
        if part in ("lon", "lng", "long", "longitude", "longtitude", "longitud", "langengrad"):
            return "longitude"
    parts = set(words(name)) - {"coord", "coords", "coordinate", "point", "utm", "centroid", "geo", "pos"}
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
