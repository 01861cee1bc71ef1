"""Bodies in, within the limits on their bytes, and out."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import ExitStack, closing
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope

from glr_model.data.files.source import past_limit
from glr_model.errors import InvalidOption

from ..errors import InvalidBody
from ..replies import ARROW, JSON, to_json
from ..settings import Settings
from ..spool import BLOCK_BYTES, Allowance, Spool, room_for_replies
from ..submission import Submission, form_options
from .forms import read_form

Result = TypeVar("Result")
RawHeaders = dict[bytes, bytes]
_FORM, _ARROW = b"multipart/form-data", ARROW.encode()


class Bodies:
    """What it spools stays until the gate closes the request's `spools`."""

    def __init__(self, settings: Settings) -> None:
        self._limits = settings.limits
        most_in_flight = max(settings.max_bytes_in_flight, settings.max_bytes)
        self._incoming = Allowance(most_in_flight, "body", "GLR_MAX_BYTES_IN_FLIGHT")
        self._outgoing = room_for_replies(settings.max_reply_bytes)

    async def read(self, scope: Scope, headers: RawHeaders, receive: Receive) -> bytes | Spool:
        self._check_headers(headers)
        first = await receive()
        if first.get("more_body") is False and len(first["body"]) <= min(BLOCK_BYTES, self._limits.max_bytes):
            return first["body"]
        spool = _spool(scope, self._incoming)
        async for chunk in self._chunks(receive, first):
            spool.write(chunk)
        return spool

    async def submission(self, scope: Scope, headers: RawHeaders, receive: Receive) -> Submission:
        """A table with its options: beside it in JSON, in a form's fields, or for Arrow in the URL."""
        content_type = headers.get(b"content-type", b"")
        if content_type.lower().startswith(_ARROW):
            options = form_options(parse_qsl(scope["query_string"].decode(errors="replace")), self._limits)
            return Submission(await self.read(scope, headers, receive), options)
        refuse_query(scope["query_string"])
        if not is_file(headers):
            return Submission(await self.read(scope, headers, receive))
        self._check_headers(headers)
        file = _spool(scope, self._incoming)
        fields = await read_form(content_type, self._chunks(receive, await receive()), file)
        return Submission(file, form_options(fields, self._limits))

    def reply(self, scope: Scope) -> Spool:
        return _spool(scope, self._outgoing)

    def held(self, scope: Scope, body: bytes) -> bytes | Response:
        """The body itself, unless it is too large to leave in memory for a client that may never read it."""
        if len(body) <= BLOCK_BYTES:
            return body
        spool = self.reply(scope)
        spool.write(body)
        return spooled_reply(spool, JSON)

    def _check_headers(self, headers: RawHeaders) -> None:
        size = int(headers.get(b"content-length", 0))
        self._check_size(size)
        self._incoming.check(size)
        if headers.get(b"content-encoding", b"identity") != b"identity":
            raise InvalidBody('A body cannot have a Content-Encoding. Send a gzip file as a form\'s "file".')

    def _check_size(self, size: int) -> None:
        if size > self._limits.max_bytes:
            raise past_limit("The body has more bytes", "max_bytes", self._limits)

    async def _chunks(self, receive: Receive, message: Message) -> AsyncIterator[bytes]:
        size = 0
        while message["type"] != "http.disconnect":
            size += len(message["body"])
            self._check_size(size)
            yield message["body"]
            if not message["more_body"]:
                return
            message = await receive()
        raise ClientDisconnect


def spools(scope: Scope) -> ExitStack:
    return scope["state"].setdefault("spools", ExitStack())


def _spool(scope: Scope, allowance: Allowance) -> Spool:
    return spools(scope).enter_context(closing(Spool(allowance)))


def is_file(headers: RawHeaders) -> bool:
    return headers.get(b"content-type", b"").lower().startswith((_FORM, _ARROW))


def refuse_query(query: bytes) -> None:
    if query:
        raise InvalidOption("This call takes no options in its URL. Those of a POST or PUT go in the body.")


def json_reply(reply: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(reply), status, headers, JSON)


def spooled_reply(spool: Spool, media_type: str, headers: dict[str, str] | None = None) -> Response:
    if len(spool) <= BLOCK_BYTES:
        return Response(bytes(spool), 200, headers, media_type)

    async def blocks() -> AsyncIterator[bytes]:
        for block in spool.blocks():
            yield block
            # Sending to a quick reader never waits, and would give no other request a turn.
            await asyncio.sleep(0)

    return StreamingResponse(blocks(), 200, {"Content-Length": str(len(spool))} | (headers or {}), media_type)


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
