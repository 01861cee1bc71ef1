"""Each model's folder, such that no disk takes it for another's or refuses it.

A name that is safe everywhere is its own folder. Any other is wrapped: `Boston` is kept in `_1_Boston_`, where the
number's bits are the places of the capitals. So no two differ by case alone, and none is `con` or ends in a dot.
"""

import re
from collections.abc import Collection

from ..options import NAME_PATTERN

_UNSAFE = re.compile(r"[A-Z]|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def folder_of(name: str, existing: Collection[str]) -> str:
    """A folder that exists under the plain name is used whatever the name, since older stores wrap none."""
    capitals = sum(letter.isupper() << place for place, letter in enumerate(name))
    wrapped = f"_{capitals:x}_{name}_"
    if wrapped in existing:
        return wrapped
    is_safe = not _UNSAFE.search(name) and name not in map(str.lower, existing)
    return name if is_safe or name in existing else wrapped


def name_of(folder: str) -> str | None:
    name = re.sub(r"^_[0-9a-f]+_(.+)_$", r"\1", folder)
    return name if re.fullmatch(NAME_PATTERN, name) else None
