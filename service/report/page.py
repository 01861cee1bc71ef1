"""Gathers a model's figures and pictures, and fills the template."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from glr_model.evaluation.bins import FEWEST_SALES
from glr_model.evaluation.figures import MOST_SAMPLED
from glr_model.evaluation.verdict import LABELS, STANDARD
from glr_model.model.model import Model
from glr_model.report import accuracy, effects, trends

from . import plots, wording
from .policy import POLICY, STYLE

_MOST_LEVELS_SHOWN = 8
_MOST_FEATURES_SHOWN = 23

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.globals.update(
    say=wording, policy=POLICY, style=STYLE, fewest=FEWEST_SALES, standard=STANDARD, labels=LABELS
)


def render(model: Model, name: str, version: int, fitted_at: str | None) -> str:
    card, figures, relative = model.card, model.figures, model.estimator.log_target
    shown = list(card["importance"])[:_MOST_FEATURES_SHOWN]
    agreement, cells, curves = accuracy.agreement(model), effects.location(model), effects.curves(model)
    index = trends.market(model)
    trend = None if index else next((curve for curve in curves if curve.feature.name == card["sale_date"]), None)
    curves = [curve for curve in curves if curve.feature.name in shown and curve.feature.name != card["sale_date"]]
    with plots.styled():
        pictures = {
            "agreement": plots.agreement(agreement) if agreement.bands.size else None,
            "map": plots.location(cells, figures.places.sides, relative) if cells.shape[1] > 1 else None,
            "index": index and plots.index(index["periods"], index["index"], index["low"], index["high"]),
            "trend": trend and plots.trend(trend, relative),
            "curves": list(zip(curves, plots.effects(curves, relative), strict=True)),
        }
    weak, bins = accuracy.weak_spots(model), effects.number_bins(model)
    features = {feature.name: feature for feature in model.schema.features}
    return _templates.get_template("report.html").render(
        name=name,
        version=version,
        card=card,
        fitted_at=fitted_at,
        relative=relative,
        pictures=pictures,
        influences=_influences(card["importance"], shown),
        index=index,
        areas=index and trends.areas(model),
        trend=trend,
        categories=[_level_rows(levels) for levels in effects.levels(model) if levels.feature.name in shown],
        study={"ratios": figures.ratios, "sales": min(card["held_out"]["n"], MOST_SAMPLED)},
        weak_spots=[
            (spot, wording.weak_spot(spot, features.get(spot.feature or ""), bins.get(spot.feature or "")))
            for spot in weak.spots
        ],
        usual_miss=weak.usual_miss,
        relative_miss=figures.relative,
        needs_refit=model.options is None,
    )


def _influences(importance: dict[str, float], shown: list[str]) -> list[tuple[str, int]]:
    """Whole percentages that add up to 100: those with the largest remainders are rounded up."""
    pairs = [(name, importance[name]) for name in shown]
    if others := len(importance) - len(shown):
        pairs.append(
            (f"{others} other{'s' * (others > 1)}", sum(importance.values()) - sum(share for _, share in pairs))
        )
    remainders, whole = np.modf([100 * share for _, share in pairs])
    whole[np.argsort(-remainders, kind="stable")[: round(remainders.sum())]] += 1
    return [(name, int(percent)) for (name, _), percent in zip(pairs, whole, strict=True)]


def _level_rows(levels: effects.Levels) -> dict[str, Any]:
    """The dearest and the cheapest, each with its marks as percentages of a bar's width."""
    count, half = len(levels.labels), _MOST_LEVELS_SHOWN // 2
    shown = [index for index in range(count) if index < half or index >= count - half]
    reach = abs(levels.effect[:, shown]).max() or 1.0
    rows = [
        {"label": levels.labels[index], "effect": levels.effect[0, index], "marks": marks.round(1).tolist()}
        for index, marks in zip(shown, 50 + 46 * levels.effect.T[shown] / reach, strict=True)
    ]
    return {"feature": levels.feature, "rows": rows, "moved": levels.moved}
