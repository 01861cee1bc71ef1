"""The sales that `auto` is fitted on, where the table is too large for memory."""

from dataclasses import replace

import numpy as np

from ...data.sales import Inputs, Sales, Training

_MOST_ROWS, _MOST_CELLS = 1_000_000, 20_000_000


def sales_to_fit(training: Training) -> Sales:
    """The sample first; then as many other sales as fit, drawn at random, and some of each level that it lacks."""
    sample = training.sales
    if not training.shards:
        return sample
    room = min(_MOST_ROWS, _MOST_CELLS / len(training.schema.features)) - len(sample)
    threshold = np.iinfo(np.int64).max * (2.0 * room / max(training.n_rows - len(sample), 1) - 1)
    seen = [np.unique(codes) for codes in sample.inputs.codes]
    fingerprints = np.sort(sample.fingerprints)

    def draw(sales: Sales) -> list[Sales]:
        chosen = sales.fingerprints < threshold
        for codes, known in zip(sales.inputs.codes, seen, strict=True):
            levels, first = np.unique(codes, return_index=True)
            chosen[first[~np.isin(levels, known)]] = True
        found = fingerprints.take(fingerprints.searchsorted(sales.fingerprints), mode="clip")
        return [replace(sales, group=None).take(chosen & (found != sales.fingerprints))]

    parts = [sample, *training.map_reduce(draw, list.__add__)]
    earlier = [part.inputs.earlier for part in parts]
    inputs = Inputs(
        np.hstack([part.inputs.numbers for part in parts]),
        np.hstack([part.inputs.codes for part in parts]),
        None if any(each is None for each in earlier) else np.hstack(earlier),  # type: ignore[arg-type]
    )
    target, weight = (np.concatenate([getattr(part, name) for part in parts]) for name in ("target", "weight"))
    group = np.r_[sample.unit, len(sample) : len(target)]
    return Sales(inputs, target, weight, np.arange(len(target)), group)
