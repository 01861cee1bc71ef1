"""The table and the options for refitting a model with more sales."""

from collections.abc import Mapping
from typing import Any

from ..data.appending.stacking import with_new_sales
from ..data.files.reading import Table, read_table
from ..data.files.source import Source
from ..data.inference.roles import wanted_names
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
    asked = FitOptions.parse(own | dict.fromkeys(_READING & own.keys() - {"header"}) | dict(given))
    for name in given.keys() - _READING - {"description"}:
        if getattr(asked, name) != getattr(model.options, name):
            raise InvalidOption(
                f"With 'append', the model keeps its own options, and its {name!r} is {own[name]!r}. "
                "Leave that option out, or refit on all the sales."
            )
    kept = model.table.open(limits)
    new = read_table(source, wanted=wanted_names(asked, None), options=asked, limits=limits)
    if not len(new):
        raise InvalidTable("The table has no rows to append.")
    table = with_new_sales(kept, new, model.schema, model.options, asked, limits)
    added = len(table) - len(kept)
    options = model.options.model_copy(update={"description": asked.description})
    return table, options, Appended(added=added, repeated=len(new) - added)


def _why_no_table(model: Model) -> str:
    if model.options is None:
        return "an earlier release fitted it, and did not keep its table. Refit it on all the sales, with 'comparables'"
    if not model.options.comparables:
        return "it did not keep its sales. Refit it on all of them, with 'comparables'"
    return "it was fitted on more files than it could keep. Add the new file to those, and refit"
