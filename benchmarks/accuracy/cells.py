"""A cell of the tables: one data set, split one way, with everyone's estimates pooled over its folds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy import ours, peers
from benchmarks.accuracy.splits import Split

_RESAMPLES = 300

Metric = Callable[[np.ndarray, np.ndarray], float]


def rmsle(estimates: np.ndarray, prices: np.ndarray) -> float:
    # An estimate of zero or less has no logarithm, and counts as a hundredth of the price.
    return np.sqrt(np.mean(np.log(np.where(estimates > 0, estimates / prices, 0.01)) ** 2))


def mdape(estimates: np.ndarray, prices: np.ndarray) -> float:
    return np.median(np.abs(estimates / prices - 1))


def rmse(estimates: np.ndarray, prices: np.ndarray) -> float:
    return np.sqrt(np.mean((estimates - prices) ** 2))


def geometric_mean(values: Iterable[float]) -> float:
    return np.exp(np.mean(np.log(list(values))))


@dataclass(frozen=True)
class Cell:
    splits: list[Split]
    ours: list[ours.Result]
    peers: dict[str, list[peers.PeerResult]]

    @classmethod
    def run(cls, splits: Iterable[Split], rivals: tuple[str, ...]) -> "Cell":
        splits = list(splits)
        theirs = {peer: [peers.run(peer, split) for split in splits] for peer in rivals}
        return cls(splits, [ours.run(split) for split in splits], theirs)

    @property
    def name(self) -> str:
        return f"{self.splits[0].source.name}, {self.splits[0].kind}"

    @property
    def prices(self) -> np.ndarray:
        return np.concatenate([split.prices for split in self.splits])

    def results(self, who: str) -> list:
        return self.ours if who == "auto" else self.peers[who]

    def pooled(self, who: str, field: str = "estimates") -> np.ndarray:
        return np.hstack([getattr(result, field) for result in self.results(who)])

    def error(self, who: str, metric: Metric) -> float:
        """The average over the splits."""
        pairs = zip(self.results(who), self.splits, strict=True)
        return np.mean([metric(result.estimates, split.prices) for result, split in pairs])

    def ratio(self, metric: Metric) -> float:
        """Our error over the best peer's."""
        return self.error("auto", metric) / self.error(self._best(metric), metric)

    def ratio_error(self, metric: Metric) -> float:
        """The ratio's standard error, by a paired bootstrap of the test rows."""
        mine, theirs, prices = self.pooled("auto"), self.pooled(self._best(metric)), self.prices
        draws = np.random.default_rng(0).integers(len(prices), size=(_RESAMPLES, len(prices)))
        return np.std([metric(mine[rows], prices[rows]) / metric(theirs[rows], prices[rows]) for rows in draws])

    def _best(self, metric: Metric) -> str:
        return min(self.peers, key=lambda peer: self.error(peer, metric))
