"""The reply to /predict in each format, a piece at a time, from the answers to successive blocks of rows."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from .replies import to_json
from .spool import Allowance, Spool
from .table_operations import Answer

_END_OF_ARROW = b"\xff\xff\xff\xff\0\0\0\0"


def as_csv(answers: Iterable[Answer]) -> Iterator[bytes]:
    for number, answer in enumerate(answers):
        yield answer.predictions.to_csv(header=number == 0)


def as_arrow(answers: Iterable[Answer]) -> Iterator[bytes]:
    """A stream is a schema, batches and an end mark. The schema's length is in its second four bytes."""
    for number, answer in enumerate(answers):
        stream = answer.predictions.to_arrow().removesuffix(_END_OF_ARROW)
        yield stream[8 + int.from_bytes(stream[4:8], "little") :] if number else stream
    yield _END_OF_ARROW


def as_json_rows(answers: Iterable[Answer]) -> Iterator[bytes]:
    for number, answer in enumerate(answers):
        yield b"," if number else answer.json_opening() + b"["
        yield answer.predictions.to_json()[1:-1]
    yield b"]}"


def as_json_columns(answers: Iterable[Answer], room: Allowance) -> Iterator[bytes]:
    """Every block adds to every column, so they wait in a spool until the last."""
    with closing(Spool(room)) as spool:
        blocks: list[tuple[int, Any]] = []
        for answer in answers:
            if not blocks:
                yield answer.json_opening()
            blocks.append((len(answer.predictions), _set_aside(answer.predictions.columns(arrays=True), spool)))
        yield from _joined(blocks, spool)
    yield b"}"


def _set_aside(column: Any, spool: Spool) -> Any:
    """Where in the spool a column's values now are; for a mapping of columns, a mapping of such places."""
    if isinstance(column, Mapping):
        return {name: _set_aside(each, spool) for name, each in column.items()}
    start = len(spool)
    spool.write(to_json(column)[1:-1])
    return start, len(spool)


def _joined(blocks: list[tuple[int, Any]], spool: Spool) -> Iterator[bytes]:
    """`blocks` are each one's rows and place. The place is None where it had no such column, as with no warnings."""
    if names := {name: None for _, place in blocks if isinstance(place, dict) for name in place}:
        for number, name in enumerate(names):
            yield (b"," if number else b"{") + to_json(name) + b":"
            yield from _joined([(rows, place and place.get(name)) for rows, place in blocks], spool)
        yield b"}"
        return
    for number, (rows, place) in enumerate(blocks):
        yield b"," if number else b"["
        yield from spool.blocks(*place) if place else [b",".join([b"null"] * rows)]
    yield b"]"
