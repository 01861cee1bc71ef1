"""Generalized linear regression, y ≈ h(x)ᵀw, for house prices.

model = glr_model.fit("sales.csv", target="price")
model.predict([{"sqft": 1850, "zip": "02139"}])[0]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import GLRError, InvalidModelFile, InvalidOption, InvalidRows, InvalidTable, TooLarge
from .limits import Limits

if TYPE_CHECKING:
    from .comparison.compare import compare
    from .fitting.pipeline import fit, inspect, inspect_csv
    from .model.model import Model, load
    from .parallel import cluster
    from .pricing.predictions import Predictions

_HOMES = {
    "Model": "model.model",
    "Predictions": "pricing.predictions",
    "cluster": "parallel",
    "compare": "comparison.compare",
    "fit": "fitting.pipeline",
    "inspect": "fitting.pipeline",
    "inspect_csv": "fitting.pipeline",
    "load": "model.model",
}
__all__ = [
    "GLRError",
    "InvalidModelFile",
    "InvalidOption",
    "InvalidRows",
    "InvalidTable",
    "Limits",
    "Model",
    "Predictions",
    "TooLarge",
    "cluster",
    "compare",
    "fit",
    "inspect",
    "inspect_csv",
    "load",
]


def __getattr__(name: str) -> Any:
    # On first use, so that a server that only predicts never pays for what fitting imports.
    if name not in _HOMES:
        raise AttributeError(f"module 'glr_model' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
