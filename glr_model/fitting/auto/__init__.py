"""The `auto` feature map, which chooses its own terms, penalties and target transform."""

from .fit import fit_auto

__all__ = ["fit_auto"]
