"""`python -m benchmarks.accuracy [markets] [others] [small] [million]` prints the tables of docs/accuracy.md."""

import sys
from collections.abc import Iterable

import numpy as np

from benchmarks.accuracy.cells import BOOSTERS, Cell, geometric_mean, mdape, rmse, rmsle
from benchmarks.accuracy.million import million
from benchmarks.accuracy.splits import MARKETS, NOT_HOUSES, SMALL_SIZES, future_splits, random_splits, small_splits

EVERYONE = (*BOOSTERS, "auto")


def show(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def markets() -> None:
    cells = [Cell.run(random_splits(source)) for source in MARKETS]
    cells += [Cell.run(future_splits(source)) for source in MARKETS if source.date]
    overall = [f"**{geometric_mean(cell.ratio(metric) for cell in cells):.3f}**" for metric in (rmsle, mdape)]
    show(
        ["market, split", "LightGBM", "CatBoost", "`auto`", "RMSLE ratio", "MdAPE ratio"],
        [*map(accuracy, cells), ["geometric mean", "", "", "", *overall]],
    )
    show(
        ["market, split", "card / test RMSLE", "coverage", "by fifth", "width / LightGBM's", "total of means"],
        map(honesty, cells),
    )
    seconds = np.array([[cell.pooled(who, "cpu_seconds").mean() for who in EVERYONE] for cell in cells])
    names = [*(cell.name for cell in cells), "total"]
    show(
        ["CPU seconds to fit", "LightGBM", "CatBoost", "`auto`"],
        ([name, *map("{:.1f}".format, row)] for name, row in zip(names, [*seconds, seconds.sum(axis=0)], strict=True)),
    )


def accuracy(cell: Cell) -> list[str]:
    errors = [f"{cell.error(who, rmsle):.4f} / {cell.error(who, mdape):.2%}" for who in EVERYONE]
    ratios = [f"{cell.ratio(metric):.3f} ± {cell.ratio_error(metric):.3f}" for metric in (rmsle, mdape)]
    return [cell.name, *errors, *ratios]


def honesty(cell: Cell) -> list[str]:
    prices, low, high = cell.prices, cell.pooled("auto", "low"), cell.pooled("auto", "high")
    covered = (low <= prices) & (prices <= high)
    fifths = [part.mean() for part in np.array_split(covered[np.argsort(cell.pooled("auto"))], 5)]
    conformal = np.hstack([2 * np.sinh(peer.half_width) * peer.estimates for peer in cell.peers["lightgbm"]])
    return [
        cell.name,
        f"{cell.pooled('auto', 'held_out_rmsle').mean() / cell.error('auto', rmsle):.3f}",
        f"{covered.mean():.1%}",
        f"{min(fifths):.1%} to {max(fifths):.1%}",
        f"{np.mean(high - low) / conformal.mean():.2f}",
        f"{cell.pooled('auto', 'means').sum() / prices.sum() - 1:+.1%}",
    ]


def others() -> None:
    cells = [Cell.run(random_splits(source)) for source in NOT_HOUSES]
    show(
        ["RMSE", "LightGBM", "CatBoost", "`auto`", "ratio"],
        (
            [cell.name, *(f"{cell.error(who, rmse):.4g}" for who in EVERYONE), f"{cell.ratio(rmse):.3f}"]
            for cell in cells
        ),
    )


def small() -> None:
    rivals, rows = (*BOOSTERS, "ridge"), []
    for size in SMALL_SIZES:
        cells = [Cell.run(small_splits(source, size), rivals) for source in MARKETS]
        errors = [
            [geometric_mean(cell.error(who, metric) for cell in cells) for metric in (rmsle, mdape)]
            for who in (*rivals, "auto")
        ]
        losses = ", ".join(cell.splits[0].source.name for cell in cells if cell.ratio(rmsle) > 1)
        rows.append([str(size), *("{:.4f} / {:.2%}".format(*pair) for pair in errors), losses or "none"])
    show(["rows", "LightGBM", "CatBoost", "ridge", "`auto`", "markets lost on RMSLE"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (markets, others, small, million)}
    for name in sys.argv[1:] or parts:
        parts[name]()
