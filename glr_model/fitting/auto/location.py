"""Laying the sales out on a map."""

import numpy as np

from ...data.features import Schema
from ...data.sales import Inputs
from ...frozen import Floats
from ...terms import Location
from ...terms.bumps import Bumps
from ...terms.location import Plane
from .centres import average_heights, centres_among

# Enough for districts. Finer detail is fitted better, and more cheaply, by the neighbours.
_CENTRES = 200


def learn_location(schema: Schema, inputs: Inputs, seed: int) -> Location | None:
    """None unless the sales have coordinates that vary."""
    if not (plane := _learn_plane(schema, inputs)):
        return None
    points = _known_points(plane, inputs)
    centres = centres_among(points, _CENTRES, seed)
    averages = average_heights(Bumps(centres, smooth=False), points)
    return Location(plane=plane, centres=centres, averages=averages)


def _learn_plane(schema: Schema, inputs: Inputs) -> Plane | None:
    if schema.location_slots is None:
        return None
    slots = np.array(schema.location_slots)
    places = inputs.numbers[slots]
    places = places[:, ~np.isnan(places).any(axis=0)]
    if not places.size:
        return None
    middle = np.median(places, axis=1, keepdims=True)
    in_degrees = schema.numeric[slots[0]].type == "longitude"
    aspect = np.array([[np.cos(np.radians(middle[1, 0])) if in_degrees else 1.0], [1.0]])
    distances = np.hypot(*(places - middle) * aspect)
    # A quantile, because a failed geocoding puts a sale at (0, 0).
    radius = np.quantile(distances, 0.7) or distances.max()
    return Plane(slots=slots, middle=middle, scale=2 * aspect / radius) if radius else None


def _known_points(plane: Plane, inputs: Inputs) -> Floats:
    points, unknown = plane(inputs)
    return points[:, ~unknown]
