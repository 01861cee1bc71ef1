"""The U-shaped curve: as maps grow, training error falls, while held-out error falls and then rises."""

import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import InvalidOption, quoted
from .reasons import kind_of
from .results import Candidate, Comparison

FORMATS = ("png", "svg", "pdf")
_LINES = {
    "held_out_mse": ("held-out error", "#c2410c", "-"),
    "train_mse": ("training error", "#1d4ed8", "-"),
    "variance": ("variance", "#047857", ":"),
}
# One wild candidate must not flatten all the others.
_HEADROOM = 30


def plot_format(path: str | os.PathLike[str]) -> str:
    """Raises unless the file's name says which of `FORMATS` it is."""
    if (ending := Path(path).suffix.lower().lstrip(".")) not in FORMATS:
        raise InvalidOption(f"A plot is saved as .png, .svg or .pdf, and {quoted(Path(path).name)} is none of them.")
    return ending


def save_plot(comparison: Comparison, path: str | os.PathLike[str]) -> None:
    draw(comparison).savefig(path, format=plot_format(path), dpi=130)


def draw(comparison: Comparison) -> Figure:
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    errors, learning = figure.subplots(1, 2, width_ratios=(5, 3))
    _draw_errors(errors, comparison)
    _draw_learning(learning, comparison)
    errors.set_ylabel(f"mean squared error of {quoted(comparison['target'], 40)}", parse_math=False)
    for axes in (errors, learning):
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*errors.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    return figure


def _draw_errors(axes: Axes, comparison: Comparison) -> None:
    fitted = sorted((each for each in comparison["candidates"] if "error" not in each), key=_complexity)
    figures = {name: np.array([dict(each)[name] for each in fitted], dtype=float) for name in (*_LINES, "held_out_se")}
    places, held_out, baseline = np.arange(len(fitted)), figures["held_out_mse"], comparison["baseline_mse"]
    # A line joins only maps of one kind: between a polynomial and `auto` there is nothing.
    kinds = list(map(kind_of, fitted))
    breaks = [place for place in places[1:] if kinds[place] != kinds[place - 1]]
    top = max(min(held_out.max(), _HEADROOM * baseline), baseline, held_out.min()) or 1.0
    for name, (text, colour, style) in _LINES.items():
        x, y = np.insert(places.astype(float), breaks, np.nan), np.insert(figures[name], breaks, np.nan)
        axes.plot(x, y, style, marker="o", markersize=4, color=colour, label=text)
    axes.errorbar(
        places,
        held_out,
        np.where(held_out <= top, figures["held_out_se"], 0),
        fmt="none",
        color=_LINES["held_out_mse"][1],
        alpha=0.3,
    )
    axes.axhline(baseline, color="grey", linestyle="--", linewidth=1, label="guessing the average")
    best = [each["verdict"] for each in fitted].index("best")
    axes.plot(best, held_out[best], "o", markersize=13, fillstyle="none", color="black", label="best")
    lowest = min(figures["variance"].min(), figures["train_mse"].min())
    axes.set_ylim(max(lowest, held_out.min() * 1e-3, top * 1e-8) / 1.5, top * 1.5)
    axes.set_yscale("log")
    labels = [each["label"].removeprefix("polynomial ") for each in fitted]
    axes.set_xticks(places, labels, rotation=35, horizontalalignment="right", parse_math=False)
    axes.set_title("From simple maps to complex ones")


def _draw_learning(axes: Axes, comparison: Comparison) -> None:
    curve = comparison["learning_curve"]
    projected = any(point["projected"] for point in curve)
    for name in ("held_out_mse", "train_mse"):
        text, colour, _ = _LINES[name]
        values = np.array([dict(point)[name] for point in curve], dtype=float)
        axes.plot([point["n_rows"] for point in curve], values, "o--" if projected else "o-", color=colour, label=text)
    axes.set_ylim(0, min(1.1 * axes.get_ylim()[1], 5 * (curve[-1]["held_out_mse"] or np.inf)))
    axes.set_xlabel("training sales" + " (projected, but for the last point)" * projected)
    axes.set_title(f"Learning curve: {comparison['candidates'][comparison['best']]['label']}", parse_math=False)


def _complexity(candidate: Candidate) -> tuple[bool, int]:
    return candidate["feature_map"]["kind"] == "auto", candidate["n_weights"] or 0
