"""Prometheus metrics. With several workers the client library keeps them in files, and any worker sums them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from glr_model.pricing.warnings import Flag

disable_created_metrics()  # type: ignore[no-untyped-call]
_registry = CollectorRegistry()

_requests = Counter("glr_requests", "Requests answered.", ["method", "route", "status"], registry=_registry)
_request_seconds = Histogram(
    "glr_request_seconds",
    "Time from a request's headers to the end of its answer.",
    ["route"],
    buckets=(0.00025, 0.001, 0.0025, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60),
    registry=_registry,
)
_jobs = Counter("glr_jobs", "Fits and comparisons that ended.", ["kind", "status"], registry=_registry)
_job_seconds = Histogram(
    "glr_job_seconds",
    "Time that fits and comparisons took, with their wait in the queue.",
    ["kind"],
    buckets=(0.1, 1, 5, 15, 60, 300, 900, 3600),
    registry=_registry,
)
_rows = Counter("glr_predicted_rows", "Rows sent for prediction.", ["model"], registry=_registry)
_warned_rows = Counter("glr_warned_rows", "Rows predicted with a warning.", ["model", "code"], registry=_registry)


class Served(NamedTuple):
    """What a call to /predict leaves in the metrics and the log."""

    model: str
    version: int
    rows: int
    warned_rows: dict[str, int]


def rows_by_code(flags: list[Flag]) -> dict[str, int]:
    """A row counts once for a code, however many of its fields earned it."""
    if not flags:
        return {}
    warned: dict[str, set[int]] = {}
    for notice, rows in flags:
        warned.setdefault(notice["code"], set()).update(rows.tolist())
    return {code: len(rows) for code, rows in warned.items()}


# Looking a series up by its labels costs more than counting in it.
@cache
def _request_series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(method, route, status), _request_seconds.labels(route)


_rows_series = lru_cache(1024)(_rows.labels)
_warned_series = lru_cache(1024)(_warned_rows.labels)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    requests, latency = _request_series(method, route, status)
    requests.inc()
    latency.observe(seconds)


def count_predictions(served: Served) -> None:
    _rows_series(served.model).inc(served.rows)
    for code, rows in served.warned_rows.items():
        _warned_series(served.model, code).inc(rows)


def count_job(kind: str, status: str, seconds: float) -> None:
    _jobs.labels(kind, status).inc()
    _job_seconds.labels(kind).observe(seconds)


def exposition(newest_sales: Mapping[str, str]) -> bytes:
    """`newest_sales` has each live model's date. They are read from the store, so are the same in every worker."""
    counted, models = _registry, CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        counted = CollectorRegistry()
        MultiProcessCollector(counted)  # type: ignore[no-untyped-call]
    models.register(_NewestSales(newest_sales))
    return generate_latest(counted) + generate_latest(models)


@dataclass(eq=False)
class _NewestSales(Collector):
    dates: Mapping[str, str]

    def collect(self) -> list[Metric]:
        gauge = GaugeMetricFamily(
            "glr_model_newest_sale_timestamp_seconds", "The date of the live version's newest sale.", labels=["model"]
        )
        for model, day in self.dates.items():
            gauge.add_metric([model], datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())
        return [gauge]
