"""The report's pictures, as SVG data addresses. None holds a user's text: names stay in the page, escaped."""

import io
from base64 import b64encode
from collections.abc import Iterable
from contextlib import AbstractContextManager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from glr_model.frozen import Floats
from glr_model.report.accuracy import Agreement
from glr_model.report.effects import Curve

from .wording import change, holds_years, short

INK, MUTED, RULE, ACCENT, WARM = "#17212b", "#5b6773", "#e3e7eb", "#0f6b66", "#b4532a"
# Darker all the way, so that it reads in grey too.
_CHEAP_TO_DEAR = LinearSegmentedColormap.from_list("location", ["#f1dfb4", "#4f9d8f", "#04201f"])
_SHARES_BELOW_A_SHADE = [0.08, 0.25, 0.5, 0.75, 0.92]
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "text.parse_math": False,
    "font.size": 9,
    "text.color": MUTED,
    "axes.labelcolor": MUTED,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.titley": 1,
    "xtick.major.pad": 7,
    "axes.autolimit_mode": "round_numbers",
    "axes.xmargin": 0,
    "axes.ymargin": 0,
    "axes.axisbelow": True,
    "grid.color": RULE,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("major.size", 0), ("labelcolor", MUTED))},
}
_FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"


def styled() -> AbstractContextManager[None]:
    """Every picture is drawn inside this."""
    return matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]


def agreement(found: Agreement) -> str:
    axes = _axes(7.4, 3.9, left=0.75, bottom=0.55)
    estimate, price, low, high = found.bands
    if found.sales is not None:
        axes.plot(*found.sales, ".", color=MUTED, alpha=0.25, markersize=3.5, markeredgewidth=0)
    elif found.cloud.size:
        x, y, sales = found.cloud
        axes.scatter(x, y, 6 + 70 * sales / sales.max(), color=MUTED, alpha=0.22, linewidths=0)
    ends = np.array([min(low.min(), estimate[0]), max(high.max(), estimate[-1])])
    axes.plot(ends, ends, "--", color=INK, linewidth=0.8)
    axes.vlines(estimate, low, high, color=ACCENT, linewidth=1.4)
    axes.plot(estimate, price, "o", color=ACCENT, markersize=5, markeredgecolor="white")
    if ends[0] > 0 and ends[1] > 8 * ends[0]:
        axes.set(xscale="log", yscale="log")
        axes.minorticks_off()
        ticks = np.outer(10.0 ** np.arange(*np.floor(np.log10(ends)) + np.array([0, 1])), [1, 2, 5]).ravel()
        axes.set(xticks=ticks, yticks=ticks)
    if ends[0] < ends[1]:
        axes.set(xlim=ends, ylim=ends)
    for axis, label in ((axes.xaxis, "Estimate"), (axes.yaxis, "Price")):
        axis.set_major_formatter(lambda value, _: short(value))
        axis.set_label_text(label)
    return _address(axes)


def effects(curves: list[Curve], relative: bool) -> list[str]:
    # One set of axes serves for all, since making axes and their ticks is half the cost of a picture.
    axes, pictures = _axes(2.6, 1.75, left=0.55), []
    for curve in curves:
        _draw_effect(axes, curve, relative, most_ticks=4)
        pictures.append(_address(axes))
        for mark in [*axes.lines, *axes.collections]:
            mark.remove()
    return pictures


def trend(curve: Curve, relative: bool) -> str:
    axes = _axes(7.4, 2.7, left=0.55)
    _draw_effect(axes, curve, relative, most_ticks=9, points=curve.observed)
    axes.plot(curve.bins.centre, curve.observed, "o", color=INK, markersize=3, clip_on=False)
    return _address(axes)


def index(periods: list[str], values: list[float], low: list[float], high: list[float]) -> str:
    axes, days = _axes(7.4, 2.7, left=0.55), np.array(periods, "datetime64[D]").astype(float)
    axes.fill_between(days, low, high, color=ACCENT, alpha=0.16, linewidth=0)
    axes.plot(days, values, color=ACCENT, linewidth=1.6)
    _label_dates(axes, days, most_ticks=9)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return _address(axes)


def location(cells: Floats, sides: tuple[float, float], relative: bool) -> str:
    axes = _axes(7.4, 4.8, left=0.7, right=1.1)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * sides / 2
    # Each shade's bounds are on the key, and the outermost are those of the cheapest and the dearest square.
    low, high = cells[2].min(), cells[2].max() + 1e-9
    ticks = MaxNLocator(60, steps=[1, 2, 5, 10]).tick_values(low, high)
    inner = {min(ticks, key=lambda tick: abs(tick - each)) for each in np.quantile(cells[2], _SHARES_BELOW_A_SHADE)}
    bounds = [low, *sorted(each for each in inner if low < each < high), high]
    squares = PolyCollection(list(cells[:2].T[:, None] + corners), array=cells[2], edgecolors="white", linewidths=0.3)
    squares.set(cmap=_CHEAP_TO_DEAR, norm=BoundaryNorm(bounds, _CHEAP_TO_DEAR.N))
    axes.add_collection(squares)
    axes.set_aspect(sides[0] / sides[1], adjustable="datalim")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(10, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: f"{value:,.10g}".replace("-", "−"))
    axes.autoscale_view()
    key = axes.figure.colorbar(squares, axes.figure.add_axes((0.88, 0.25, 0.025, 0.5)), ticks=bounds)
    key.ax.yaxis.set_major_formatter(lambda value, _: change(value, relative))
    key.outline.set_visible(False)
    return _address(axes)


def _draw_effect(axes: Axes, curve: Curve, relative: bool, most_ticks: int, points: Iterable[float] = ()) -> None:
    middle, low, high = curve.effect
    is_date, write = curve.feature.type == "date", "{:.0f}".format if holds_years(curve.bins) else short
    axes.axhline(0, color=MUTED, linewidth=0.6)
    if curve.separate and not is_date:
        # Evenly spaced, as a category's levels would be. A bin of several values has their average.
        places = np.arange(len(curve.at))
        axes.vlines(places, low, high, color=ACCENT, alpha=0.3, linewidth=5)
        axes.plot(places, middle, "o", color=ACCENT, markersize=4.5)
        values = [float(f"{each:.4g}") for each in curve.at]
        names = [
            ("" if np.isclose(value, each) else "~") + write(value)
            for value, each in zip(values, curve.at, strict=True)
        ]
        axes.set_xticks(places, names)
        axes.set_xlim(-0.5, len(places) - 0.5)
    else:
        axes.fill_between(curve.at, low, high, color=ACCENT, alpha=0.16, linewidth=0)
        axes.plot(curve.at, middle, "--" if curve.entangled else "-", color=ACCENT, linewidth=1.6)
        if is_date:
            _label_dates(axes, curve.at, most_ticks)
        else:
            ticks = MaxNLocator(most_ticks, steps=[1, 2, 2.5, 5, 10], integer=bool(curve.bins.whole.all()))
            values = list(ticks.tick_values(curve.at[0], curve.at[-1]))
            axes.set_xticks(values, [*map(write, values)])
            axes.set_xlim(values[0], values[-1])
    # The ticks enclose the whole curve. A margin that is very wide at one end runs off, or it would flatten the rest.
    room = max(np.ptp(middle), np.median(high - low))
    spanned = [0, *points, max(low.min(), middle.min() - room), min(high.max(), middle.max() + room)]
    heights = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(spanned), max(spanned))
    axes.set_yticks(heights, [_change(value, relative) for value in heights])
    axes.set_ylim(heights[0], heights[-1])


def _label_dates(axes: Axes, days: Floats, most_ticks: int) -> None:
    months = AutoDateLocator(minticks=2, maxticks=most_ticks)  # type: ignore[no-untyped-call]
    names = ["%Y", "%b %Y", "%d %b %y", "%d %b", "%d %b", "%d %b"]
    axes.xaxis.set_major_locator(months)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(months, None, names, None, names, False))  # type: ignore[no-untyped-call]
    axes.set_xlim(days[0] - 0.5, days[-1] + 0.5)


def _change(value: float, relative: bool) -> str:
    return ("+" if value > 0 else "") + (short(100 * value) + "%" if relative else short(value))


def _axes(width: float, height: float, left: float, bottom: float = 0.32, right: float = 0.3) -> Axes:
    """In inches. Fixed places take a fraction of the time that a layout engine does."""
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + 0.1) / height)
    axes = Figure(figsize=(width, height)).add_axes(box)
    axes.xaxis.set_label_coords(0.5, -0.33 / height)
    axes.yaxis.set_label_coords(-0.6 / width, 0.5)
    return axes


def _address(axes: Axes) -> str:
    text, figure = io.StringIO(), axes.get_figure(root=True)
    assert figure
    figure.savefig(text, format="svg", transparent=True, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue().replace("</defs>", f"<style>text{{font-family:{_FONTS}!important}}</style></defs>", 1)
    return "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
