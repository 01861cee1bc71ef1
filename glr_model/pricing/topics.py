"""What a feature is about, where its type or its name says so. Reasons and comparables both ask."""

import re
from functools import lru_cache

from ..data.features import Feature, Schema
from ..data.inference.names import words

PLACE, SIZE, MARKET = "Location", "Size", "Market at the date"
# The first that matches, so that "garage area" is no size, and "lot area" no place.
_PATTERNS = {
    MARKET: r"\bsold\b",
    PLACE: r"neighbou?rhood|nbhd|district|borough|suburb|subdivision|municipal|commune|proximity|distance|school"
    r"|\b(location|locality|city|town|village|county|region|state|tract|ward|block|street name|dist)\b",
    "Garage": r"garage|parking|carport",
    "Quality and condition": r"(?<!sale )\b(grade|qual|quality|cond|condition|cndtn)\b",
    "Age": r"built|renov|remod|baujahr|\b(age|blt|lease)\b",
    "Land": r"frontage|terrain|grundst|\b(lot|land|plot|acres?|acreage)(size|area)?\b",
    "View and water": r"waterfront|\b(view|wfnt)\b",
    SIZE: r"sqft|sqm|living|surf|flache|rooms?\b|baths?\b|basement"
    r"|\b(sf|sq|area|size|[gt]la|gba|beds?|floors|stories|rms)\b",
}


def topic(feature: Feature, schema: Schema) -> str | None:
    if feature.name == schema.sale_date:
        return MARKET
    if feature.type in ("zip", "latitude", "longitude", "x", "y"):
        return PLACE
    return _by_name(" ".join(words(feature.name)), feature.is_categorical)


@lru_cache(maxsize=4096)
def _by_name(name: str, is_categorical: bool) -> str | None:
    if is_categorical and name in ("area", "sub area", "area code"):
        return PLACE
    return next((title for title, pattern in _PATTERNS.items() if re.search(pattern, name)), None)
