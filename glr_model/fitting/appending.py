"""The table and the options for refitting a model with more sales."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ..data.appending.stacking import with_new_sales
from ..data.files.reading import Table, read_table
from ..data.files.source import Source, is_file
from ..data.inference.roles import wanted_names
from ..data.streaming.address import names_many_files
from ..data.streaming.parts import find_parts
from ..errors import InvalidOption, InvalidTable
from ..limits import Limits
from ..model.model import Model
from ..options import FitOptions
from ..results import Appended

# These say how to read the new file, which need not be saved as the first was.
_READING = {"sheet", "encoding", "header", "decimal_mark", "date_order"}


def extended(
    model: Model, source: Source, given: Mapping[str, Any], limits: Limits
) -> tuple[Table, FitOptions, Appended]:
    if not isinstance(model, Model):
        raise InvalidOption("Option 'append': give the model to add these sales to, as in fit(sales, append=model).")
    if model.options is None or model.table is None:
        raise InvalidOption(f"Nothing can be appended to this model: {_why_no_table(model)}.")
    own = model.options.model_dump()
    # Columns that were named 1, 2, 3 can only be matched by a file that has no header either.
    reading = dict.fromkeys(_READING) | ({"header": False} if own["header"] is False and is_file(source) else {})
    asked = FitOptions.parse(own | reading | dict(given))
    for name in given.keys() - _READING - {"description"}:
        if getattr(asked, name) != getattr(model.options, name):
            raise InvalidOption(
                f"With 'append', the model keeps its own options, and its {name!r} is {own[name]!r}. "
                "Leave that option out, or refit on all the sales."
            )
    kept = table = model.table.open(limits)
    sent = 0
    for new in filter(len, _tables(source, asked, limits)):
        table, sent = with_new_sales(table, new, model.schema, model.options, asked, limits), sent + len(new)
    if not sent:
        raise InvalidTable("The table has no rows to append.")
    added = len(table) - len(kept)
    options = model.options.model_copy(update={"description": asked.description})
    return table, options, Appended(added=added, repeated=sent - added)


def _tables(source: Source, options: FitOptions, limits: Limits) -> Iterable[Table]:
    if names_many_files(source):
        return (part.table() for part in find_parts(os.fspath(source), options, limits)[0])
    return [read_table(source, wanted=wanted_names(options, None), options=options, limits=limits)]


def _why_no_table(model: Model) -> str:
    if model.options is None:
        return "an earlier release fitted it, and did not keep its table. Refit it on all the sales, with 'comparables'"
    if not model.options.comparables:
        return "it did not keep its sales. Refit it on all of them, with 'comparables'"
    return "it was fitted on more files than it could keep. Add the new file to those, and refit"
