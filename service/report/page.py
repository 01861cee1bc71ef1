"""Gathers a model's figures and pictures, and fills the template."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from glr_model.evaluation.bins import FEWEST_SALES
from glr_model.evaluation.verdict import STANDARD
from glr_model.model.model import Model
from glr_model.report import accuracy, effects

from . import plots, wording
from .policy import POLICY, STYLE

_MOST_LEVELS_SHOWN = 8

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.globals.update(say=wording, policy=POLICY, style=STYLE, fewest=FEWEST_SALES)


def render(model: Model, name: str, version: int) -> str:
    card, figures, relative = model.card, model.figures, model.estimator.log_target
    agreement, cells, curves = accuracy.agreement(model), effects.location(model), effects.curves(model)
    trend = next((curve for curve in curves if curve.feature.name == card["sale_date"]), None)
    curves = [curve for curve in curves if curve is not trend]
    with plots.styled():
        pictures = {
            "agreement": plots.agreement(agreement) if agreement.bands.size else None,
            "map": plots.location(cells, figures.cell, relative) if cells.shape[1] > 1 else None,
            "trend": trend and plots.trend(trend, relative),
            "curves": list(zip(curves, plots.effects(curves, relative), strict=True)),
        }
    return _templates.get_template("report.html").render(
        name=name,
        version=version,
        card=card,
        relative=relative,
        pictures=pictures,
        trend=trend,
        categories=[_level_rows(levels) for levels in effects.levels(model)],
        ratios=figures.ratios,
        standard=STANDARD,
        weak_spots=accuracy.weak_spots(model),
        usual_miss=accuracy.usual_miss(model),
        relative_miss=figures.relative,
    )


def _level_rows(levels: effects.Levels) -> dict[str, Any]:
    """The dearest and the cheapest, each with its marks as percentages of a bar's width."""
    count, half = len(levels.labels), _MOST_LEVELS_SHOWN // 2
    shown = [index for index in range(count) if index < half or index >= count - half]
    reach = abs(levels.effect[:, shown]).max() or 1.0
    rows = [
        {"label": levels.labels[index], "effect": levels.effect[0, index], "marks": marks.round(1).tolist()}
        for index, marks in zip(shown, 50 + 46 * levels.effect.T[shown] / reach, strict=True)
    ]
    return {"feature": levels.feature, "rows": rows}
