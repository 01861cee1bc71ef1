"""Every way in which the library refuses its input.

GLRError
├── InvalidOption      an option is unknown, malformed, or names a column that is not there
├── InvalidTable       a file cannot be read as a table, or the table cannot be fitted
├── InvalidRows        cells or fields are wrong; `errors` says which
├── InvalidModelFile   not a model file, or a damaged one
└── TooLarge           past one of the `Limits`
"""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from typing import ClassVar

from typing_extensions import TypedDict

MOST_ERRORS_LISTED = 20
_MOST_NAMES_LISTED = 25


class RowError(TypedDict):
    """What is wrong with one cell. `row` counts data rows from 0, and is null for a whole column."""

    row: int | None
    field: str | None
    code: str
    message: str


class GLRError(ValueError):
    """The message names the cause and the fix; `code` is stable, for programs."""

    code: ClassVar[str] = "invalid_input"


class InvalidOption(GLRError):
    code = "invalid_option"


class InvalidTable(GLRError):
    code = "invalid_table"


class InvalidRows(GLRError):
    code = "invalid_rows"

    def __init__(self, detail: str, errors: Sequence[RowError] = ()) -> None:
        super().__init__(detail)
        self.errors = list(errors[:MOST_ERRORS_LISTED])

    @classmethod
    def listing(cls, errors: Sequence[RowError]) -> "InvalidRows":
        """An error whose message is that of the first of `errors`."""
        first = errors[0]
        place = "" if first["row"] is None else f"Row {first['row']}: "
        others = f" ({len(errors) - 1:,} more like this.)" if len(errors) > 1 else ""
        return cls(f"{place}{first['message']}{others}", errors)


class InvalidModelFile(GLRError):
    code = "invalid_model_file"


class TooLarge(GLRError):
    code = "too_large"


def quoted(value: object, longest: int = 60) -> str:
    """A user's value or name as it appears in a message: short, so that no message echoes a body."""
    text = str(value).encode(errors="replace").decode()
    return repr(text if len(text) <= longest else text[: longest - 1] + "…")


def nearest_names(name: str, names: Iterable[str]) -> list[str]:
    """Up to three of `names` that are spelled nearly like `name`, or hold it."""

    def bare(text: str) -> str:
        return re.sub(r"[\W_]", "", text[:80].casefold())

    by_key, key = {bare(other): other for other in names}, bare(name)
    holding = [other for other in by_key if min(len(key), len(other)) > 2 and (key in other or other in key)]
    close = difflib.get_close_matches(key, by_key, n=3, cutoff=0.7)
    return [by_key[other] for other in dict.fromkeys([*close, *sorted(holding, key=len)])][:3]


def did_you_mean(name: str, names: Collection[str], otherwise: str) -> str:
    """A sentence that offers the nearest of `names` or, after the words `otherwise`, lists them."""
    if close := nearest_names(name, names):
        return f"Did you mean {' or '.join(map(quoted, close))}?"
    listed = ", ".join(map(quoted, list(names)[:_MOST_NAMES_LISTED])) or "none"
    return f"{otherwise} {listed}{', …' if len(names) > _MOST_NAMES_LISTED else '.'}"
