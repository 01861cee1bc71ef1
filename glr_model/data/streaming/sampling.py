"""A random sample of all the parts' rows, in one pass.

Each row draws a lot between 0 and 1, and the sample is the rows whose lots are under its share of the whole. That
share is known only once every part is read, so the pass keeps more than a guess calls for, and the rest is dropped.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from ...frozen import Floats, Integers
from ...parallel import anywhere_in_order
from .address import extension
from .parts import Part

SAMPLE_ROWS = 200_000
_SAMPLE_CELLS = 10_000_000
_MARGIN = 1.25


@dataclass(frozen=True)
class Sample:
    """Of one part."""

    frame: pl.DataFrame
    rows: Integers
    lots: Floats
    length: int  # of the whole part
    separator: str | None

    def under(self, share: float) -> Self:
        kept = np.flatnonzero(self.lots < share)
        return replace(self, frame=self.frame[kept], rows=self.rows[kept], lots=self.lots[kept])


def draw_samples(parts: list[Part]) -> list[Sample]:
    """One for each part. Where the table is small enough, they are all of it."""
    kinds = [extension(part.file.address) for part in parts]
    # The largest part of each kind is read first, and tells how many rows the others' sizes stand for.
    largest = {kinds[number]: number for number in sorted(range(len(parts)), key=lambda each: parts[each].size)}
    probes = _draw(parts, list(largest.values()), 1)
    density = {kind: probes[number].length / parts[number].size for kind, number in largest.items()}
    guess = sum(part.rows or part.size * density[kind] for part, kind in zip(parts, kinds, strict=True))
    wanted = min(SAMPLE_ROWS, _SAMPLE_CELLS / max(1, *(probe.frame.width for probe in probes.values())))
    drawn = _MARGIN * wanted / max(guess, 1)
    probes = {number: probe.under(drawn) for number, probe in probes.items()}
    samples = probes | _draw(parts, [number for number in range(len(parts)) if number not in probes], drawn)
    share = min(wanted / max(sum(sample.length for sample in samples.values()), 1), 1)
    if share > drawn:
        samples = _draw(parts, list(range(len(parts))), share)
    return [samples[number].under(share) for number in range(len(parts))]


def _draw(parts: list[Part], numbers: list[int], share: float) -> dict[int, Sample]:
    samples = anywhere_in_order(partial(_sample, share), [(number, parts[number]) for number in numbers])
    return dict(zip(numbers, list(samples), strict=True))


def _sample(share: float, numbered: tuple[int, Part]) -> Sample:
    number, part = numbered
    table = part.table()
    lots = np.random.default_rng(number).random(len(table))
    return Sample(table.frame, np.arange(len(table)), lots, len(table), table.separator).under(share)
