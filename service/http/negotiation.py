"""What a request's `Accept` (RFC 9110) and `Prefer` (RFC 7240) ask for, and the headers that replies carry."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..errors import NotAcceptable

# Every header of ours, for CORS to expose and OpenAPI to declare.
REPLY_HEADERS = {
    "Allow": "The methods that the path takes.",
    "Content-Disposition": "A name to save the file under.",
    "Location": "The path of what was made.",
    "Preference-Applied": "`respond-async`.",
    "Retry-After": "The seconds to wait before trying again.",
    "WWW-Authenticate": "`Bearer`.",
    "X-Model-Version": "The version that answered, where the reply is not JSON.",
    "X-Read": "How the file was read, as JSON with its lists cut short, where the reply is not JSON.",
    "X-Request-ID": "The request's id in the log.",
}

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?')


def header_list(lines: Iterable[tuple[bytes, bytes]], name: bytes) -> bytes:
    """A header that is repeated is one list."""
    return b",".join([value for each, value in lines if each == name])


@lru_cache(64)
def media_type(accept: bytes, offered: tuple[str, ...]) -> str:
    """The one of `offered` with the greatest weight; of equals, the one named most exactly, and then earliest.

    If the header matches none it is disregarded, as the RFC allows, unless it rules out the default, `offered[0]`.
    """
    ranks: dict[str, tuple[float, int, int]] = {}
    for position, (name, parameters) in enumerate(_elements(accept)):
        for kind in offered:
            ranges = ["*/*", f"{kind.partition('/')[0]}/*", kind]
            # The most exact range that matches a type gives its weight.
            if name in ranges and (kind not in ranks or ranges.index(name) > ranks[kind][1]):
                ranks[kind] = _weight(parameters), ranges.index(name), -position
    if acceptable := [kind for kind in ranks if ranks[kind][0] > 0]:
        return max(acceptable, key=ranks.__getitem__)
    if offered[0] in ranks:
        raise NotAcceptable(f"The Accept header allows none of this call's formats: {', '.join(offered)}.")
    return offered[0]


def prefers_async(prefer: bytes) -> bool:
    return any(name.partition("=")[0] == "respond-async" for name, _ in _elements(prefer))


def _elements(header: bytes) -> Iterator[tuple[str, list[str]]]:
    """Each with its parameters. Quoted text, which may hold any separator, means nothing to us."""
    for element in "".join(_QUOTED.sub("", header.decode("latin-1")).lower().split()).split(","):
        name, *parameters = element.split(";")
        yield name, parameters


def _weight(parameters: list[str]) -> float:
    weights = (float(each[2:]) for each in parameters if re.fullmatch(r"q=(\d+(\.\d*)?|\.\d+)", each))
    return min(next(weights, 1.0), 1.0)
