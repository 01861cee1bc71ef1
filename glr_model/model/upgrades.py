"""From each format of the model file to the next.

A step sees plain data only, and imports none of the model's classes, so that it means the same however they change.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The header's "model". Where it holds an array, it has either that array's name or the array itself.
Plain = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def _to_format_2(model: Plain, arrays: Arrays) -> None:
    model["options"] = model["table"] = None
    model["figures"] = _figures_of_format_1(model.pop("digest"), arrays)
    for feature in (*model["schema"]["features"], model["schema"]["target"]):
        feature["spelling"]["unknowns"] = [0.0] * feature["spelling"].pop("zero_is_blank")
    model["stored_card"]["group"] = None
    for excluded in model["stored_card"]["excluded"]:
        ends = {"blank.": "missing_value", "number.": "invalid_value", "zero.": "zero_weight", "price.": "below_floor"}
        excluded["code"] = ends[excluded["reason"].split()[-1]]
    model["price_index"], model["stored_card"]["suspects"] = None, {"count": 0, "rows": []}
    for term in model["estimator"]["predictor"]["terms"]:
        if term["kind"] == "neighbours":
            term["kind"] = "kriging"
        if term["kind"] == "interactions":
            term["traits"] |= {"blank_slots": [], "flags": np.zeros((2, 0), dtype=np.intp), "neighbours": None}
            term["traits"] |= {
                "trend": None,
                "trend_weights": np.zeros(0),
                "regions": None,
                "region_weights": np.zeros(0),
            }
    model["attribution"]["parts"] = _parts_of_format_1(model["schema"]["features"])
    model["groups"], model["stored_card"]["period"] = {}, _period(model["schema"])
    ranges = model["estimator"]["ranges"]
    ranges["cores"] = np.ones_like(arrays[ranges["spreads"]])
    if model["kept"] is not None:
        _choose_by_distance_alone(model["kept"], model["schema"]["features"], arrays)


def _period(schema: Plain) -> Plain | None:
    for feature in schema["features"]:
        if feature["name"] == schema["sale_date"]:
            first, last = (str(np.datetime64(round(feature[end]), "D")) for end in ("low", "high"))
            return {"first": first, "last": last}
    return None


def _choose_by_distance_alone(kept: Plain, features: list[Plain], arrays: Arrays) -> None:
    """Its yardstick had straight axes for numbers, and none for levels."""
    scaling = kept.pop("scaling")
    straight = np.zeros((len(arrays[scaling["means"]]), 1))
    kept["yardstick"] = {
        "origins": scaling["means"],
        "slopes": 1 / arrays[scaling["scales"]],
        "knots": straight,
        "bends": straight,
        "effects": [np.zeros(len(each["levels"]) + 2) for each in features if each["type"] in ("category", "zip")],
        "mismatch": kept.pop("mismatch"),
    }
    kept["until"], kept["lasting"] = np.full(len(arrays[kept["prices"]]), np.inf), np.zeros(len(features), dtype=bool)
    kept |= {"ids": [], "area_slot": None, "by_distance_alone": True}


def _figures_of_format_1(digest: Plain, arrays: Arrays) -> Plain:
    tallies = {key: digest.pop(key) for key in ("by_estimate", "number_slots", "by_number", "code_slots", "by_level")}
    *_, sales, estimates = cells = arrays[digest.pop("places")]
    places = {"cells": cells, "sides": digest.pop("cell"), "average": estimates @ sales / (sales.sum() or 1)}
    return digest | {"tallies": tallies, "places": places, "weak_spots": None}


def _parts_of_format_1(features: list[Plain]) -> Plain:
    """It counted a column named "location" with the coordinates."""
    types = {feature["type"] for feature in features}
    place = next((pair for pair in ({"longitude", "latitude"}, {"x", "y"}) if pair <= types), set())
    named: dict[bool, list[str]] = {False: [], True: []}
    for feature in features:
        named[feature["type"] in ("category", "zip")].append(
            "location" if feature["type"] in place else feature["name"]
        )
        place = place - {feature["type"]}
    names = sorted({*named[False], *named[True]})
    of_numbers, of_codes = ([*map(names.index, named[categorical])] for categorical in (False, True))
    return {"names": names, "number_parts": of_numbers, "code_parts": of_codes}


# By the format that each one reads.
UPGRADES: dict[int, Callable[[Plain, Arrays], None]] = {1: _to_format_2}
FORMAT = max(UPGRADES) + 1
