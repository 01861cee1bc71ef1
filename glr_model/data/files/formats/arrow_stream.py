"""Telling an Arrow IPC stream that is safe to read at once, so that a batch need not wait for a rehearsal.

polars allocates whatever size a message declares. A message is a marker, the length of its header, the header as a
FlatBuffer (Message.fbs, in Arrow's format), and a body.
"""

import struct

import numpy as np

STREAM = b"\xff\xff\xff\xff"
_DICTIONARY, _BATCH = 2, 3


class _Record:
    """A FlatBuffers table, whose fields go by their place in its definition."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self._data, self._start = data, pointer + _read("<I", data, pointer)

    def find(self, field: int) -> int:
        """Where it is, or 0 if it is absent."""
        index = self._start - _read("<i", self._data, self._start)
        offset = _read("<H", self._data, index + 4 + 2 * field) * (4 + 2 * field < _read("<H", self._data, index))
        return offset and self._start + offset

    def number(self, field: int, kind: str = "<q") -> int:
        return (at := self.find(field)) and _read(kind, self._data, at)

    def longs(self, field: int, each: int) -> list[int]:
        if not (at := self.find(field)):
            return []
        at += _read("<I", self._data, at)
        return np.frombuffer(self._data, "<u8", each * _read("<I", self._data, at), at + 4).tolist()


def plain_rows(data: bytes) -> int | None:
    """Its rows, if it is whole and uncompressed, and declares no more than it holds."""
    at = rows = 0
    try:
        while at < len(data) and (length := _read("<I", data, at + 4)):
            header = data[at + 8 : at + 8 + length]
            message = _Record(header, 0)
            kind, size = message.number(1, "<B"), message.number(3, "<Q")
            if data[at : at + 4] != STREAM or (at := at + 8 + length + size) > len(data):
                return None
            if kind in (_DICTIONARY, _BATCH):
                batch = _Record(header, message.find(2))
                batch = _Record(header, batch.find(1)) if kind == _DICTIONARY else batch
                count, buffers = batch.number(0, "<Q"), batch.longs(2, 2)
                # The smallest cell is one bit.
                counts = [count, *batch.longs(1, 2), *batch.longs(4, 1), *buffers]
                if batch.find(3) or max(counts) > 8 * size or sum(buffers[1::2]) > size:
                    return None
                rows += count * (kind == _BATCH)
    except (struct.error, ValueError):
        return None
    return rows


def _read(kind: str, data: bytes, at: int) -> int:
    return struct.unpack_from(kind, data, at)[0]
