"""The model file: a NumPy `.npz` of plain arrays and one JSON header, ending in a checksum.

It is never a pickle, because loading a pickle runs whatever code its author chose. The zip's comment, which is
the file's last 64 bytes, is the SHA-256 of all the bytes before it: the zip's own checksums skip its directory.
"""

import hashlib
import io
import json
import zipfile
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from ..data.files.source import past_limit
from ..errors import InvalidModelFile
from ..limits import Limits
from .upgrades import FORMAT, UPGRADES

_DIGEST_LENGTH = 64
Stored = TypeVar("Stored")


def pack(adapter: TypeAdapter[Stored], model: Stored) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **_arrays(adapter, model))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = bytes(_DIGEST_LENGTH)
    return sealed(buffer.getvalue())


def sealed(data: bytes) -> bytes:
    """`data` with its last bytes replaced by the checksum of the others."""
    body = data[:-_DIGEST_LENGTH]
    return body + hashlib.sha256(body).hexdigest().encode()


def size(adapter: TypeAdapter[Stored], model: Stored) -> int:
    return sum(array.nbytes for array in _arrays(adapter, model).values())


def unpack(adapter: TypeAdapter[Stored], data: bytes, limits: Limits | None) -> Stored:
    """Reads plain data, upgrades it format by format, and only then builds objects."""
    if limits and len(data) > limits.max_bytes:
        raise past_limit("The model file has more bytes", "max_bytes", limits)
    if not data.startswith(b"PK\x03\x04"):
        raise InvalidModelFile(
            "This is not a model file. Use one from Model.save or GET /models/{name}/file; pickles are never loaded."
        )
    if sealed(data) != data:
        raise InvalidModelFile("This is not a whole model file: its checksum does not match. Copy it again.")
    try:
        arrays = _read_arrays(data)
        header = json.loads(arrays.pop("header").tobytes(), parse_float=_finite, parse_constant=_finite)
        if (version := header["format"]) <= FORMAT:
            for older in range(version, FORMAT):
                UPGRADES[older](header["model"], arrays)
            return adapter.validate_python(header["model"], context=arrays)
    # Anyone can compute a checksum, and a forged archive can fail in any way at all.
    except Exception:
        raise InvalidModelFile("This model file's contents are not those of a model. Export it again.") from None
    raise InvalidModelFile(f"This model file has format {version}; this release reads {FORMAT}. Upgrade glr-service.")


def _arrays(adapter: TypeAdapter[Stored], model: Stored) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {}
    header = {"format": FORMAT, "model": adapter.dump_python(model, mode="json", context=arrays)}
    return {"header": np.frombuffer(json.dumps(header, allow_nan=False).encode(), dtype=np.uint8), **arrays}


def _read_arrays(data: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > len(data):
            raise ValueError("the archive would grow when read")
        arrays = {name: archive[name] for name in archive.files}
    if any(array.dtype.kind not in "fiub" for array in arrays.values()):
        raise ValueError("an array does not hold numbers")
    return arrays


def _finite(text: str) -> float:
    if not np.isfinite(number := float(text)):
        raise ValueError("a number is not finite")
    return number
