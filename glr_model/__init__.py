"""Generalized linear regression, y ≈ h(x)ᵀw, for house prices.

model = glr_model.fit("sales.csv", target="price")
model.predict([{"sqft": 1850, "zip": "02139"}])[0]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparison.compare import compare
    from .errors import GLRError
    from .fitting.pipeline import fit, inspect
    from .limits import Limits
    from .model.model import Model, load
    from .parallel import cluster
    from .pricing.predictions import Predictions

__all__ = ["GLRError", "Limits", "Model", "Predictions", "cluster", "compare", "fit", "inspect", "load"]

_HOMES = {
    "GLRError": "errors",
    "Limits": "limits",
    "Model": "model.model",
    "Predictions": "pricing.predictions",
    "cluster": "parallel",
    "compare": "comparison.compare",
    "fit": "fitting.pipeline",
    "inspect": "fitting.pipeline",
    "load": "model.model",
}


def __getattr__(name: str) -> Any:
    # On first use, so that a server that only predicts never pays for what fitting imports.
    if name not in _HOMES:
        raise AttributeError(f"module 'glr_model' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
