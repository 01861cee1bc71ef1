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
    def listing(cls, errors: Sequence[RowError], count: int = 0) -> "InvalidRows":
        """An error whose message is that of the first of `errors`, which may be only the first few of `count`."""
        first = errors[0]
        place = "" if first["row"] is None else f"Row {first['row']}: "
        count = count or len(errors)
        others = f" ({count - 1:,} more like this.)" if count > 1 else ""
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
    """Up to three of `names` that are a slip of the keys from `name`, or the same but for a prefix, suffix or word."""

    def words(text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text[:80].casefold())

    def holds(whole: str, part: str) -> bool:
        at_an_end = len(part) > 2 and (whole.startswith(part) or whole.endswith(part))
        return at_an_end or set() < words_of[part] <= words_of[whole]

    split = {other: words(other) for other in names}
    by_key, key = {"".join(parts): other for other, parts in split.items()}, "".join(words(name))
    words_of = {other: set(split[by_key[other]]) for other in by_key} | {key: set(words(name))}
    holding = [other for other in by_key if holds(key, other) or holds(other, key)]
    close = difflib.get_close_matches(key, by_key, n=3, cutoff=0.75)
    return [by_key[other] for other in dict.fromkeys([*close, *sorted(holding, key=len)])][:3]


def did_you_mean(name: str, names: Collection[str], otherwise: str) -> str:
    """A sentence that offers the nearest of `names` or, after the words `otherwise`, lists them."""
    if close := nearest_names(name, names):
        return f"Did you mean {' or '.join(map(quoted, close))}?"
    listed = ", ".join(map(quoted, list(names)[:_MOST_NAMES_LISTED])) or "none"
    return f"{otherwise} {listed}{', …' if len(names) > _MOST_NAMES_LISTED else '.'}"
