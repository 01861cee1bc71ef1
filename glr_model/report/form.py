"""What the page needs to ask about a house. It tells no more of the sales than a row's schema and its bins do."""

from typing import Any

import numpy as np

from ..data.requests.row_schema import example_row
from ..evaluation.bins import Bins
from ..model.model import Model
from ..pricing.topics import PLACE
from .effects import number_bins, starts_apart, takes_few_values
from .trends import indexed_categories

_FIRST_ASKED = 6
_USUAL_SHARES = [0.05, 0.95]
_STEPS = 30


def house_form(model: Model) -> dict[str, Any]:
    schema, parts, bins = model.schema, model.attribution.parts, number_bins(model)
    properties = model.row_schema()["properties"]
    features = [
        {
            "name": feature.name,
            "type": feature.type,
            "levels": properties[feature.name].get("x-levels"),
            "is_code": feature.type == "zip" or feature.prefixes > 0,
            "may_be_none": feature.often_blank or feature.blank_level is not None,
            **(_usual(bins[feature.name]) if feature.type == "number" and feature.name in bins else {}),
        }
        for feature in schema.features
    ]
    spreads = model.attribution.variances[[*parts.number_parts, *parts.code_parts]]
    by_spread = [(schema.numeric + schema.categorical)[at] for at in np.argsort(-spreads, kind="stable")]
    ranked = [feature.name for feature in by_spread if not feature.is_identifier]
    coordinates = [schema.numeric[slot].name for slot in schema.location_slots or ()]
    first = _first_asked(model, ranked, coordinates)
    return {
        "target": schema.target.name,
        "features": features,
        "ranked": list(dict.fromkeys(first + ranked)),
        "first": first,
        "coordinates": coordinates or None,
        "sale_date": schema.sale_date,
        "keeps_sales": model.kept is not None,
        "takes_new_sales": model.table is not None,
        "works_out_unknowns": model.works_out_unknowns,
        "takes_earlier_sale": len(properties) > len(features),
        "has_index": model.price_index is not None,
        "index_by": [feature.name for feature in indexed_categories(model)],
    }


def _first_asked(model: Model, ranked: list[str], coordinates: list[str]) -> list[str]:
    """Where the house is, and then each time the fact that adds most to those before it."""
    schema, typical = model.schema, example_row(model.schema)
    # People know their zip code, and seldom their coordinates.
    asked = [feature.name for feature in schema.categorical if feature.type == "zip"][:1] or list(coordinates)
    asked = asked or [name for name in ranked if model.groups.get(name) == PLACE][:1]
    while len(asked) < _FIRST_ASKED:
        useful = ranked
        if asked and model.works_out_unknowns:
            warnings = model.predict([{name: typical[name] for name in asked}], partial=True).warnings.get(0, [])
            useful = next((each["fields"] for each in warnings if each["code"] == "unknown_features"), ranked)
        if not (left := [name for name in useful if name not in (*asked, *coordinates, schema.sale_date)]):
            break
        asked.append(left[0])
    return asked or ranked


def _usual(bins: Bins) -> dict[str, Any]:
    """Round values across the middle nine tenths of the sales. A 0 that many share is not counted among them."""
    if len(bins.sales) < 2:
        return {}
    if takes_few_values(bins) and not starts_apart(bins.centre):
        return {"usual": [float(f"{centre:.4g}") for centre in bins.centre]}
    centres, sales = (each[int(bins.centre[0] == 0) :] for each in (bins.centre, bins.sales))
    low, high = np.interp(_USUAL_SHARES, (sales.cumsum() - sales / 2) / sales.sum(), centres)
    digits = 1 - int(np.floor(np.log10(high - low or abs(high) or 1)))
    values = np.linspace(low, high, _STEPS).round(min(digits, 0) if bins.whole.all() else digits)
    zero = "apart" if starts_apart(bins.centre) else "common" if bins.centre[0] == 0 < values[0] else None
    return {"usual": np.unique(values).tolist(), "zero": zero}
