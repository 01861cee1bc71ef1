"""A comparison's errors against complexity: the U-shaped curve."""

import numpy as np
from matplotlib.figure import Figure

from .views import Reply, map_name

_CURVES = {
    "held_out_mse": ("held out", "#1d4ed8", "-"),
    "train_mse": ("training", "#6b7280", "-"),
    "variance": ("variance", "#c2410c", "--"),
    "bias2_plus_noise": ("bias² + noise", "#047857", "--"),
    "bias2": ("bias²", "#047857", ":"),
    "noise": ("noise", "#a21caf", ":"),
}


def draw_comparison(reply: Reply) -> Figure:
    fitted = [each for each in reply["candidates"] if each["held_out_mse"] is not None]
    fitted.sort(key=lambda each: each["n_weights"])
    is_auto = np.array([each["feature_map"]["kind"] == "auto" for each in fitted])
    places = np.arange(len(fitted))
    # Wide errors need a log scale, on which an error of zero would stretch the axis without end.
    floor = min((each["held_out_mse"] for each in fitted), default=0) / 1e4

    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes = figure.add_subplot(xlabel="map, from fewest weights to most", ylabel="mean squared error", yscale="log")
    for name, (label, colour, line) in _CURVES.items():
        errors = np.array([each[name] for each in fitted], dtype=float)
        if np.isnan(errors).all():
            continue
        errors[errors <= floor] = np.nan
        # `auto` is penalised, so it lies on no curve with the others.
        axes.plot(places[~is_auto], errors[~is_auto], line, marker="o", markersize=4, color=colour, label=label)
        axes.plot(places[is_auto], errors[is_auto], "D", markersize=5, color=colour)
    if reply["baseline_mse"]:
        axes.axhline(reply["baseline_mse"], color="black", linewidth=0.6, label="a constant")
    if reply["best"] is not None:
        best = fitted.index(reply["candidates"][reply["best"]])
        axes.axvspan(best - 0.3, best + 0.3, color="#fde68a", alpha=0.5, linewidth=0, label="best")
    names = [map_name(each["feature_map"]).removeprefix("polynomial, ") for each in fitted]
    axes.set_xticks(places, names, rotation=30, horizontalalignment="right")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure
