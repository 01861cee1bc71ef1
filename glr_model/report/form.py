"""What the page needs to ask about a house. It tells no more of the sales than a row's schema and its bins do."""

from typing import Any

import numpy as np

from ..evaluation.bins import Bins
from ..model.model import Model
from .effects import number_bins, starts_apart, takes_few_values
from .trends import has_index

_FIRST_ASKED = 6
_USUAL_SHARES = [0.05, 0.95]
_STEPS = 30


def house_form(model: Model) -> dict[str, Any]:
    schema, parts, bins = model.schema, model.attribution.parts, number_bins(model)
    row = model.row_schema()
    properties = row["properties"]
    features = [
        {
            "name": feature.name,
            "type": feature.type,
            "levels": properties[feature.name].get("x-levels"),
            "may_be_none": feature.blank_level is not None,
            **(_usual(bins[feature.name]) if feature.type == "number" and feature.name in bins else {}),
        }
        for feature in schema.features
    ]
    spreads = model.attribution.variances[[*parts.number_parts, *parts.code_parts]]
    ranked = [(schema.numeric + schema.categorical)[at].name for at in np.argsort(-spreads, kind="stable")]
    coordinates = [schema.numeric[slot].name for slot in schema.location_slots or ()]
    # People know their zip code, and seldom their coordinates.
    zips = [feature.name for feature in schema.categorical if feature.type == "zip"]
    later = [schema.sale_date, *(coordinates if zips else ())]
    first = dict.fromkeys([*(zips or coordinates), *(name for name in ranked if name not in later)])
    return {
        "target": schema.target.name,
        "features": features,
        "ranked": ranked,
        "first": [*first][:_FIRST_ASKED] or ranked,
        "coordinates": coordinates or None,
        "sale_date": schema.sale_date,
        "keeps_sales": model.kept is not None,
        "works_out_unknowns": "minProperties" in row,
        "takes_earlier_sale": len(properties) > len(features),
        "has_index": has_index(model),
    }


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
    return {"usual": np.unique(values).tolist(), "zero_apart": starts_apart(bins.centre)}
