"""From many files to a `Training`.

One pass draws a random sample, which settles the columns' types and the rules for what is a sale. If the sample is
the whole table, that is all. Otherwise a second pass judges every row by those rules, and completes each feature's
range or levels. The fit then makes its own passes, through the shards.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...errors import InvalidTable, quoted
from ...limits import Limits
from ...options import TableOptions
from ...parallel import anywhere_in_order
from ..features import name_key
from ..files.reading import Table, read_table
from ..inference.types import typed_as
from ..register.bad_cells import FAULTS
from ..register.prepare import prepare
from ..register.rows import read_sales
from ..sales import Sales, Training
from ..values.conventions import Conventions
from .files import blaming
from .parts import Part, find_parts
from .sampling import Sample, draw_samples
from .survey import Surveyor, sale_keys
from .totals import Totals


def prepare_files(address: str, options: TableOptions, limits: Limits, auto: bool) -> Training:
    parts, skipped = find_parts(address, options, limits)
    filled = [(part, sample) for part, sample in zip(parts, draw_samples(parts), strict=True) if sample.length]
    if not filled:
        raise InvalidTable(f"The files at {quoted(address, 300)} have no rows.")
    table = _stacked([sample for _, sample in filled], limits)
    training = prepare(table, options, limits, auto=auto)
    training, surveyor = replace(training, warnings=skipped + training.warnings), _surveyor(table, training, options)
    if any(len(sample.rows) < sample.length for _, sample in filled):
        return _from_every_row(training, surveyor, filled)
    for part, sample in filled:
        with blaming(part.file.address):
            surveyor.check(read_table(sample.frame, limits=limits))
    return training


def _stacked(samples: list[Sample], limits: Limits) -> Table:
    """Columns match by name, spelled as in the first file that has them."""
    spellings: dict[str, str] = {}
    frames = [
        sample.frame.rename({name: spellings.setdefault(name_key(name), name) for name in sample.frame.columns})
        for sample in samples
    ]
    table = read_table(pl.concat(frames, how="diagonal_relaxed"), limits=limits)
    table.separator = samples[0].separator
    return table


def _surveyor(table: Table, training: Training, options: TableOptions) -> Surveyor:
    schema, name = training.schema, table.find(options.weight or "")
    weight = None if name is None else typed_as(table, name, "number", Conventions(table, options))
    # Where the sample kept identical rows, they are like flats and no copies.
    finds_copies = schema.rules.judges and weight is None
    finds_copies = finds_copies and len(np.unique(sale_keys(table, schema, training.sales))) == len(training.sales)
    return Surveyor(schema, weight, list(training.labels), not options.keep_all, finds_copies)


def _from_every_row(sampled: Training, surveyor: Surveyor, parts: list[tuple[Part, Sample]]) -> Training:
    totals, start, n_rows = Totals(sampled.schema), 0, 0
    shards, rows, are_fitted = [], [], []
    for (part, sample), survey in zip(
        parts, anywhere_in_order(surveyor.survey, [part for part, _ in parts]), strict=True
    ):
        fitted = np.zeros(sample.length, dtype=bool)
        fitted[totals.add(survey, start)] = True
        if fitted.any():
            shards.append((part, np.packbits(fitted)))
        rows.append(start + sample.rows)
        are_fitted.append(fitted[sample.rows])
        start, n_rows = start + sample.length, n_rows + int(fitted.sum())
    # The sample alone cannot see that one of its rows repeats a row outside it.
    kept = np.concatenate(are_fitted)[sampled.sales.row]
    sales, surveyor = sampled.sales.take(kept), replace(surveyor, schema=totals.schema)
    return replace(
        sampled,
        schema=surveyor.schema,
        sales=replace(sales, row=np.concatenate(rows)[sales.row]),
        labels=sampled.labels.take(kept),
        n_rows=n_rows,
        shards=[partial(_sales, surveyor, *shard) for shard in shards],
        table=None,
        set_aside=(),
        excluded=totals.excluded,
        warnings=[notice for notice in sampled.warnings if notice["code"] not in FAULTS] + totals.bad_cells,
    )


def _sales(surveyor: Surveyor, part: Part, fitted_bits: NDArray[np.uint8]) -> Sales:
    table = part.table()
    with blaming(part.file.address):
        sales = read_sales(table, surveyor.schema, surveyor.usable(table))
    fitted = np.unpackbits(fitted_bits).view(bool)[sales.row]
    return sales if fitted.all() else sales.take(fitted)
