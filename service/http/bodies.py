"""Bodies in, within the limit on their bytes, and out."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Awaitable
from typing import Any, TypeVar

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive

from glr_model.data.files.source import past_limit
from glr_model.errors import InvalidOption, TooLarge
from glr_model.limits import Limits

from ..errors import InvalidBody
from ..replies import to_json
from ..submission import Submission, form_options

Result = TypeVar("Result")
RawHeaders = dict[bytes, bytes]


class _FormInMemory(MultiPartParser):
    # A container with a read-only root has nowhere to spool to.
    spool_max_size = sys.maxsize


def json_reply(reply: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(reply), status, headers, "application/json")


def is_form(headers: RawHeaders) -> bool:
    return headers.get(b"content-type", b"")[:19].lower() == b"multipart/form-data"


def refuse_query(query: bytes) -> None:
    if query:
        raise InvalidOption("This call takes no options in its URL. Those of a POST or PUT go in the body.")


async def read_body(headers: RawHeaders, receive: Receive, limits: Limits) -> bytes:
    _check_headers(headers, limits)
    message = await receive()
    body = message.get("body", b"")
    if len(body) > limits.max_bytes:
        raise _too_large(limits)
    if message.get("more_body"):
        return b"".join([body, *[chunk async for chunk in _chunks(receive, limits, len(body))]])
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return body


async def read_submission(headers: RawHeaders, receive: Receive, limits: Limits) -> Submission:
    if not is_form(headers):
        return Submission(await read_body(headers, receive, limits))
    _check_headers(headers, limits)
    parser = _FormInMemory(Headers(raw=list(headers.items())), _chunks(receive, limits), max_fields=1000)
    try:
        parts = (await parser.parse()).multi_items()
    except MultiPartException as error:
        raise InvalidBody(f"The form cannot be read: {error.message}") from None
    fields, files = [], []
    for name, part in parts:
        # `_file` gives the bytes without the copy that `read` makes.
        data = part.encode() if isinstance(part, str) else part.file._file.getvalue()  # type: ignore[attr-defined]
        if name == "file" and not isinstance(part, str):
            files.append(data)
        elif len(data) > parser.max_part_size:
            raise InvalidBody('Only the form\'s "file" may be large. Send the table under that name.')
        else:
            fields.append((name, data.decode(errors="replace")))
    if len(files) != 1:
        raise InvalidBody('The form must hold one file, named "file". With curl: -F file=@sales.csv')
    return Submission(files[0], form_options(fields, limits))


async def while_connected(receive: Receive, work: Awaitable[Result]) -> Result:
    """Stops `work` if the client, whose body has been read, goes away."""

    async def gone() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.ensure_future(work), asyncio.create_task(gone())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        watching.cancel()


def _check_headers(headers: RawHeaders, limits: Limits) -> None:
    if int(headers.get(b"content-length", 0)) > limits.max_bytes:
        raise _too_large(limits)
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise InvalidBody('A body cannot have a Content-Encoding. Send a gzip file as a form\'s "file".')


async def _chunks(receive: Receive, limits: Limits, size: int = 0) -> AsyncGenerator[bytes, None]:
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        size += len(message["body"])
        if size > limits.max_bytes:
            raise _too_large(limits)
        yield message["body"]
        if not message.get("more_body"):
            return


def _too_large(limits: Limits) -> TooLarge:
    return past_limit("The body has more bytes", "max_bytes", limits)
