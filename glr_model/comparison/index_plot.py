"""A price index as a picture: the market with its band, and a line for each group."""

import os

import numpy as np
from matplotlib.figure import Figure

from ..errors import quoted
from ..results import IndexReply
from .plot import plot_format

_MOST_NAMED = 8


def save_index_plot(index: IndexReply, path: str | os.PathLike[str]) -> None:
    figure = Figure(figsize=(9, 4.8), layout="constrained")
    axes, days = figure.subplots(), np.array(index["periods"], dtype="datetime64[D]")
    axes.fill_between(days, index["low"], index["high"], color="black", alpha=0.12, linewidth=0, label="90% band")
    axes.plot(days, index["index"], "o-", markersize=3, color="black", linewidth=2, zorder=3, label="the market")
    groups = sorted(index.get("groups", {}).items(), key=lambda named: -named[1]["index"][0])
    for rank, (level, series) in enumerate(groups):
        # Of many groups, those that rose least and most are named.
        if min(rank, len(groups) - 1 - rank) < _MOST_NAMED / 2:
            axes.plot(days, series["index"], linewidth=1.2, label=quoted(level, 30))
        else:
            axes.plot(days, series["index"], linewidth=0.5, color="lightgrey", zorder=0)
    axes.set_title("The price of a constant house, with the last period at 100")
    axes.spines[["top", "right"]].set_visible(False)
    for text in figure.legend(loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    figure.savefig(path, format=plot_format(path), dpi=130)
