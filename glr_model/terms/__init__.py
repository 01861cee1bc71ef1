"""The feature map h, as a list of terms. One file per kind of term."""

from typing import Annotated

from pydantic import Field

from .base import Term
from .category import Categories
from .curves import Curves
from .interactions import Interactions
from .location import Location
from .neighbours import Neighbours
from .polynomial import Polynomial
from .projections import Projections
from .spline import Splines
from .unknown import Unknown

AnyTerm = Annotated[
    Categories | Curves | Interactions | Location | Neighbours | Polynomial | Projections | Splines | Unknown,
    Field(discriminator="kind"),
]

__all__ = [
    "AnyTerm",
    "Categories",
    "Curves",
    "Interactions",
    "Location",
    "Neighbours",
    "Polynomial",
    "Projections",
    "Splines",
    "Term",
    "Unknown",
]
