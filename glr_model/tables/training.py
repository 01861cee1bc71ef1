"""From a table and options to a `Training`."""

import numpy as np

from ..errors import InvalidOption, InvalidTable, quoted
from ..features import Feature, Schema
from ..limits import DEFAULT_LIMITS, Limits
from ..options import TableOptions
from ..results import Excluded, Ignored
from ..sales import Inputs, Sales, Training
from .cells import is_blank, level_key, level_text
from .columns import read_codes, read_numbers
from .reading import read_table
from .source import Source


def prepare(
    source: Source, options: TableOptions, limits: Limits = DEFAULT_LIMITS, *, truth: str | None = None
) -> Training:
    table = read_table(source, wanted=[options.target or ""], sheet=options.sheet, limits=limits)

    def find(name: str) -> str:
        if (found := table.find(name)) is None:
            raise InvalidOption(f"There is no column {quoted(name)}.")
        return found

    def numbers(name: str | None, default: float) -> np.ndarray:
        return (
            np.full(len(table), default)
            if name is None
            else read_numbers(table, find(name), Feature(name=name, type="number"))[0]
        )

    target, weight = numbers(options.target, 0.0), numbers(options.weight, 1.0)
    usable = ~np.isnan(target) & (weight > 0)
    rows, out = np.flatnonzero(usable), np.flatnonzero(~usable)
    if len(rows) < 2:
        raise InvalidTable("A fit needs at least 2 rows with a target.")
    taken = {find(n) for n in (options.target, options.weight, options.group, truth, *options.ignore) if n}
    types = {find(name): kind for name, kind in options.types.items()}
    named = {
        "zip": "zip",
        "zipcode": "zip",
        "lat": "latitude",
        "latitude": "latitude",
        "long": "longitude",
        "longitude": "longitude",
    }
    features, ignored, values, codes = [], [], [], []
    for name in map(find, options.features or table.names):
        if name in taken:
            continue
        if name.lower() in ("id", "pid", "order") and not options.features:
            ignored.append(Ignored(name=name, reason="It identifies the row."))
            continue
        given = types.get(name) or named.get(name.lower())
        for kind in [given] if given else ["number", "date", "category"]:
            feature = Feature(name=name, type=kind)
            if feature.is_categorical:
                distinct = table[name].distinct
                labels = {
                    level_key(distinct.values[c], feature): level_text(distinct.values[c])
                    for c in np.argsort(-distinct.counts, kind="stable")
                    if not is_blank(distinct.values[c])
                }
                features.append(
                    feature.model_copy(update={"levels": tuple(labels if kind == "zip" else labels.values())})
                )
                codes.append(read_codes(table, name, features[-1])[0][rows])
                break
            column, problems = read_numbers(table, name, feature)
            if len(problems) <= 0.1 * len(table) and not np.isnan(column[rows]).all():
                values.append(column := column[rows])
                features.append(
                    Feature(
                        name=name,
                        type=kind,
                        low=np.nanmin(column),
                        high=np.nanmax(column),
                        median=np.nanmedian(column),
                    )
                )
                break
    target = target[rows]
    schema = Schema(
        features=tuple(features),
        target=Feature(
            name=find(options.target) if options.target else "",
            type="number",
            low=target.min(),
            high=target.max(),
            median=np.median(target),
        ),
        sale_date=next((f.name for f in features if f.type == "date"), None),
    )
    inputs = Inputs(
        np.array(values).reshape(-1, len(rows)), np.array(codes, dtype=np.intp).reshape(-1, len(rows))
    )
    group = table[find(options.group)].distinct.codes[rows] if options.group else None
    excluded = (
        [Excluded(reason="No usable target or weight.", count=len(out), rows=out[:100].tolist())]
        if len(out)
        else []
    )
    return Training(
        schema,
        Sales(inputs, target, weight[rows], rows, group),
        len(rows),
        truth=numbers(truth, 0)[rows] if truth else None,
        ignored=ignored,
        excluded=excluded,
    )
