"""The feature map h, as a list of terms. One file per kind of term."""

from typing import Annotated

from pydantic import Field

from .base import Term
from .category import Categories
from .curves import Curves
from .interactions import Interactions
from .kriging import Kriging
from .location import Location
from .network import Network
from .polynomial import Polynomial
from .projections import Projections
from .regions import Regions
from .spline import Splines
from .trend import Trend
from .unknown import Unknown

AnyTerm = Annotated[
    Categories
    | Curves
    | Interactions
    | Kriging
    | Location
    | Network
    | Polynomial
    | Projections
    | Regions
    | Splines
    | Trend
    | Unknown,
    Field(discriminator="kind"),
]

__all__ = [
    "AnyTerm",
    "Categories",
    "Curves",
    "Interactions",
    "Kriging",
    "Location",
    "Network",
    "Polynomial",
    "Projections",
    "Regions",
    "Splines",
    "Term",
    "Trend",
    "Unknown",
]
