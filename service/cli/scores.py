"""Evaluations and comparisons as paragraphs and tables."""

import math
from collections.abc import Callable
from functools import partial

from glr_model.evaluation.verdict import LABELS

from .layout import NO_FIGURE, Grid, amount, figure
from .views import METRICS, Blocks, Reply, how_read, left_out, metrics_grid

_PART_METRICS = ("mdape", "ppe10", "coverage", "rmse")
_ERRORS = {"train_mse": "Training", "held_out_mse": "Held out", "held_out_se": "±", "variance": "Variance"}
_WITHOUT_TRUTH = {"bias2_plus_noise": "Bias²+noise"}
_WITH_TRUTH = {"bias2": "Bias²", "noise": "Noise"}


def evaluation(reply: Reply) -> Blocks:
    yield (
        f"Model {reply['model']!r} on {reply['metrics']['n']:,} sales, "
        f"estimating the {reply['estimate']} with a {100 * reply['level']:g}% range."
    )
    yield "\n".join(how_read(reply))
    ours = f"Version {reply['version']}"
    if "against" in reply:
        yield from _against(reply, reply["against"], f"Version {reply['against']['version']}")
    if "estimates" in reply:
        yield from _against(reply, reply["estimates"], "Their estimates")
        yield from _ratio_study(reply["estimates"]["ratio_study"], "Their estimates")
    elif "against" not in reply:
        yield metrics_grid({ours: reply["metrics"]})
    yield from _ratio_study(reply["ratio_study"], ours)
    yield _parts("Price", reply["deciles"], lambda decile: f"{amount(decile['low'])} to {amount(decile['high'])}")
    yield _parts(
        "Group", reply.get("groups", []), lambda group: "(blank)" if group["value"] is None else group["value"]
    )
    yield Grid(
        [">Worst misses: row", ">Price", ">Estimate", ">Ratio"],
        [
            [each["row"], amount(each["price"]), amount(each["estimate"]), figure(each["ratio"], ".2f")]
            for each in reply["worst"]
        ],
    )
    yield from left_out(reply)


def comparison(reply: Reply) -> Blocks:
    candidates = reply["candidates"]
    errors = _ERRORS | (_WITH_TRUTH if any(each["bias2"] is not None for each in candidates) else _WITHOUT_TRUTH)
    # In one unit, the figures are short, and their sizes can be compared by eye.
    power = math.floor(math.log10(candidates[reply["best"]]["held_out_mse"] or 1))

    def shown(error: float | None) -> str:
        return NO_FIGURE if error is None else format(error / 10**power, ".3f" if error < 10 ** (power + 3) else ".0e")

    def row(candidate: Reply) -> list[str]:
        verdict = (candidate["verdict"] or "failed").replace("_", " ")
        figures = (shown(candidate[name]) for name in errors)
        return [candidate["label"], figure(candidate["n_weights"], ","), *figures, verdict]

    yield (
        f"Mean squared errors of {reply['target']}{f', in units of 1e{power}' if power else ''}. "
        f"Guessing the average gives {shown(reply['baseline_mse'])}."
    )
    yield Grid(["Map", ">Weights", *(f">{heading}" for heading in errors.values()), "Verdict"], map(row, candidates))
    yield "\n".join(f"{each['label']} failed: {each['error']['message']}" for each in candidates if "error" in each)
    yield from left_out(reply)
    yield f"{reply['reason']} {reply['more_sales']}"


def _against(reply: Reply, other: Reply, theirs: str) -> Blocks:
    def row(name: str) -> list[str]:
        label, shown = METRICS[name]
        difference = other["difference"].get(name, {})
        figures = reply["metrics"][name], other["metrics"][name], difference.get("value")
        return [label, *map(shown, figures), _span(difference, shown)]

    versions = f">Version {reply['version']}", f">{theirs}"
    yield Grid(["", *versions, ">Difference", ">95% interval"], map(row, METRICS))
    median, most = (figure(other["moved"][name], ".1%") for name in ("median", "p90"))
    yield f"Half of the estimates differ by at most {median}, and nine in ten by at most {most}."


def _ratio_study(study: Reply, whose: str) -> Blocks:
    trimmed, verdict = study["trimmed"], study["verdict"]

    def row(name: str) -> list[str]:
        shown = partial(figure, form=".1f" if name in ("cod", "vei") else ".3f")
        interval = _span(trimmed["intervals"][name], shown)
        return [LABELS[name], shown(study[name]), shown(trimmed[name]), interval, verdict.get(name) or NO_FIGURE]

    headings = [f"Ratio study: {whose.lower()}", ">All", f">Trimmed to {trimmed['n']:,}", ">95% interval", "IAAO range"]
    yield Grid(headings, map(row, LABELS))
    yield f"{verdict['summary']}\nEdition: {study['standard']}."


def _parts(heading: str, parts: list[Reply], label: Callable[[Reply], object]) -> Grid:
    def row(part: Reply) -> list[object]:
        metrics, ratio = part["metrics"], figure(part.get("ratio_study", part)["median_ratio"], ".3f")
        return [label(part), f"{metrics['n']:,}", ratio, *(METRICS[name][1](metrics[name]) for name in _PART_METRICS)]

    return Grid([heading, ">Sales", ">Ratio", *(f">{METRICS[name][0]}" for name in _PART_METRICS)], map(row, parts))


def _span(interval: Reply, shown: Callable[[float], str]) -> str:
    return NO_FIGURE if interval.get("low") is None else f"{shown(interval['low'])} to {shown(interval['high'])}"
