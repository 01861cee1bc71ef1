"""`python -m benchmarks.accuracy [markets] [subsets] [properties] [others] [small] [scale]` prints the docs' tables."""

import sys
import warnings
from collections.abc import Iterable

import numpy as np

from benchmarks.accuracy import properties as promises
from benchmarks.accuracy import scale as scaling
from benchmarks.accuracy import subsets as few_facts
from benchmarks.accuracy.cells import Cell, geometric_mean, mdape, rmse, rmsle
from benchmarks.accuracy.splits import MARKETS, NOT_HOUSES, SMALL_SIZES, future_splits, random_splits, small_splits


def show(header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print(flush=True)


def markets() -> None:
    splits = [[*split(source)] for split in (random_splits, future_splits) for source in MARKETS]
    cells = [Cell.run(each, ("engineered",)) for each in splits if each]
    overall = [f"**{geometric_mean(cell.ratio(metric) for cell in cells):.3f}**" for metric in (rmsle, mdape)]
    seconds = [f"{sum(cell.pooled(who, 'cpu_seconds').mean() for cell in cells):.0f}" for who in ("engineered", "auto")]
    show(
        ["market, split", "the peer", "`auto`", "RMSLE ratio", "MdAPE ratio", "CPU s, the peer", "CPU s, `auto`"],
        [*map(accuracy, cells), ["all", "", "", *overall, *seconds]],
    )
    show(["market, split", "card / test RMSLE", "coverage", "by fifth", "total of means"], map(honesty, cells))


def accuracy(cell: Cell) -> list[str]:
    sides = ("engineered", "auto")
    errors = [f"{cell.error(who, rmsle):.4f} / {cell.error(who, mdape):.2%}" for who in sides]
    ratios = [f"{cell.ratio(metric):.3f} ± {cell.ratio_error(metric):.3f}" for metric in (rmsle, mdape)]
    return [cell.name, *errors, *ratios, *(f"{cell.pooled(who, 'cpu_seconds').mean():.1f}" for who in sides)]


def honesty(cell: Cell) -> list[str]:
    prices, low, high = cell.prices, cell.pooled("auto", "low"), cell.pooled("auto", "high")
    covered = (low <= prices) & (prices <= high)
    fifths = [part.mean() for part in np.array_split(covered[np.argsort(cell.pooled("auto"))], 5)]
    return [
        cell.name,
        f"{cell.pooled('auto', 'held_out_rmsle').mean() / cell.error('auto', rmsle):.3f}",
        f"{covered.mean():.1%}",
        f"{min(fifths):.1%} to {max(fifths):.1%}",
        f"{cell.pooled('auto', 'means').sum() / prices.sum() - 1:+.1%}",
    ]


def subsets() -> None:
    header = ["known, beside the date", "RMSLE ratio", "MdAPE ratio", "LightGBM's", "coverage"]
    header += ["at the ends / the own model's", "width", "median ratio / the own model's", "contradictions"]
    show(header, few_facts.rows())


def properties() -> None:
    show(["resales", "without the earlier sale", "with it", "coverage"], promises.resales())
    show(
        ["market", "RMSLE when asked", "against each, unasked", "error left by steps", "by subsets"],
        promises.what_ifs(),
    )


def others() -> None:
    cells = [Cell.run(random_splits(source), ("lightgbm",)) for source in NOT_HOUSES]
    show(
        ["RMSE", "LightGBM", "`auto`", "ratio"],
        (
            [cell.name, *(f"{cell.error(who, rmse):.4g}" for who in ("lightgbm", "auto")), f"{cell.ratio(rmse):.3f}"]
            for cell in cells
        ),
    )


def small() -> None:
    rivals, rows = ("lightgbm", "ridge"), []
    for size in SMALL_SIZES:
        cells = [Cell.run(small_splits(source, size), rivals) for source in MARKETS[:6]]
        errors = [
            [geometric_mean(cell.error(who, metric) for cell in cells) for metric in (rmsle, mdape)]
            for who in (*rivals, "auto")
        ]
        rows.append([str(size), *("{:.4f} / {:.2%}".format(*pair) for pair in errors)])
    show(["rows", "LightGBM", "ridge", "`auto`"], rows)


def scale() -> None:
    show(["sales", "error", "seconds", "CPU seconds", "peak MiB"], scaling.growing())
    show(["beside the other", "RMSLE ratio", "MdAPE ratio"], scaling.two_cities())


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # The peers' own notices.
    parts = {part.__name__: part for part in (markets, subsets, properties, others, small, scale)}
    # The peak memory that `scale` reports is the process's, so nothing may run before it.
    for name in sorted(sys.argv[1:] or parts, key=lambda name: name != "scale"):
        parts[name]()
