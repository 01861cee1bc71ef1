"""The feature map h, as a list of terms. One file per kind of term."""

from typing import Annotated

from pydantic import Field

from .base import Term
from .category import Categories

AnyTerm = Annotated[Categories, Field(discriminator="kind")]

__all__ = ["AnyTerm", "Categories", "Term"]
