"""A model's report: one self-contained, printable page."""

from glr_model.model.model import Model


def render_report(model: Model, name: str, version: int, fitted_at: str | None = None) -> str:
    # Here, so that a server loads no plotting library until a report is asked for.
    from .page import render

    return render(model, name, version, fitted_at)
