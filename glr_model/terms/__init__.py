"""The feature map h, as a list of terms. One file per kind of term."""

from typing import Annotated

from pydantic import Field

from .base import Term
from .category import Categories
from .polynomial import Polynomial
from .projections import Projections
from .spline import Splines
from .unknown import Unknown

AnyTerm = Annotated[Categories | Polynomial | Projections | Splines | Unknown, Field(discriminator="kind")]

__all__ = ["AnyTerm", "Categories", "Polynomial", "Projections", "Splines", "Term", "Unknown"]
