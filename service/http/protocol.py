"""One connection: uvicorn's HTTP protocol, with bounds on what a client can make it hold, and for how long.

This relies on uvicorn's internals, which is why its version is capped.
"""

import asyncio
from typing import Any

import httptools
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from glr_model.errors import GLRError

from ..errors import Busy, HeadersTooLarge, MalformedRequest, RequestTimeout
from ..settings import Settings
from .gate import raw_refusal

# Parsed, a request takes a hundred times its bytes. So only this much is parsed ahead of the replies.
_PARSED_AT_ONCE = 4096
# Bytes a second. A client that sends or reads more slowly is using up GLR_CLIENT_SECONDS.
_LEAST_RATE = 500
# The first header is uvicorn's own, the date.
_JSON_REPLY = (
    b"HTTP/1.1 200 OK\r\n%s: %s\r\ncontent-type: application/json\r\ncontent-length: %d\r\nx-request-id: %s\r\n\r\n%s"
)


class BoundedProtocol(HttpToolsProtocol):
    flow: "_Flow"

    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._settings = settings
        self.app_state = {"send_json": self._send_json}
        self._answering: RequestResponseCycle | None = None
        self._is_receiving = self._is_refused = False
        self._body_bytes = 0
        self._head_bytes = 0  # since the last byte of a body, so a chunked body's trailers count too
        self._waited, self._received, self._unsent = 0.0, 0, 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.flow = _Flow(transport)
        self._watching = self.loop.call_later(1, self._watch)
        if len(self.connections) > self._settings.max_connections:
            self._refuse(Busy("There are too many connections. Try again shortly, or raise GLR_MAX_CONNECTIONS."))

    def connection_lost(self, exc: Exception | None) -> None:
        self._watching.cancel()
        self.app_state.clear()
        self._abandon_requests()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._is_refused:
            self._received += len(data)
            self.flow.unparsed += data
            self._parse()

    def _parse(self) -> None:
        unparsed, most = self.flow.unparsed, self._settings.max_header_bytes
        while unparsed and not self.pipeline:
            if not self._is_receiving:
                self._is_receiving, self._waited = True, 0
            piece = unparsed[: self._rest_of_body() or min(_PARSED_AT_ONCE, most - self._head_bytes)]
            del unparsed[: len(piece)]
            self._head_bytes += len(piece)
            try:
                self.parser.feed_data(piece)
            except httptools.HttpParserUpgrade as upgrade:
                unparsed[:0] = self._without_upgrade() + piece[upgrade.args[0] :]
            except httptools.HttpParserError:
                self._refuse(MalformedRequest("This is not HTTP/1.1. The service speaks neither TLS nor HTTP/2."))
            if self._head_bytes >= most:
                self._refuse(HeadersTooLarge(f"The URL and headers pass GLR_MAX_HEADER_BYTES, which is {most:,}."))
        if unparsed:
            self.flow.pause_reading()

    def _rest_of_body(self) -> int:
        """0 unless a body of known length has begun."""
        return self._body_bytes and max(0, int(dict(self.headers).get(b"content-length", 0)) - self._body_bytes)

    def _should_upgrade(self) -> bool:
        """True keeps uvicorn from starting on a request whose body the parser is going to skip."""
        return any(name == b"upgrade" for name, _ in self.headers)

    def _without_upgrade(self) -> bytes:
        """The head to parse again, so as to decline the offer of HTTP/2 that Java's client makes by default."""
        if not self._should_upgrade():
            return b""
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        self.parser = httptools.HttpRequestParser(self)
        return b"\r\n".join([start, *(b"%s:%s" % each for each in self.headers if each[0] != b"upgrade"), b"\r\n"])

    def on_body(self, body: bytes) -> None:
        self._head_bytes, self._body_bytes = 0, self._body_bytes + len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes, self._body_bytes, self._is_receiving = 0, 0, False
        if self.cycle:
            self.cycle.more_body = False
            self.cycle.message_event.set()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        super()._start_asgi_task(cycle, app)

    def _send_json(self, request_id: bytes, body: bytes) -> bool:
        """Sends a 200 in one write, if nothing is in its way. ASGI's two messages are a tenth of a request's cost."""
        cycle = self._answering
        if not cycle or not cycle.keep_alive or self.flow.write_paused or self.transport.is_closing():
            return False
        self.transport.write(_JSON_REPLY % (*cycle.default_headers[0], len(body), request_id, body))
        cycle.response_started = cycle.response_complete = True
        self.on_response_complete()
        return True

    def on_response_complete(self) -> None:
        self._waited = 0
        if self.pipeline and not self.transport.is_closing():
            self._start_asgi_task(*self.pipeline.pop())
            self._parse()
        self.flow.resume_reading()

    def resume_writing(self) -> None:
        self._waited = 0
        super().resume_writing()

    def _watch(self) -> None:
        """Each second, counts the time for which the client has kept the service waiting."""
        self._watching = self.loop.call_later(1, self._watch)
        cycle, unsent = self._answering, self.transport.get_write_buffer_size()
        moved = self._received + max(0, self._unsent - unsent)
        self._received, self._unsent = 0, unsent
        is_working = cycle and not cycle.response_complete and (self.flow.read_paused or not cycle.more_body)
        self._waited = 0 if is_working and not unsent else max(0, self._waited + 1 - moved / _LEAST_RATE)
        is_between_requests = cycle and not (unsent or self._is_receiving)
        seconds = self.timeout_keep_alive if is_between_requests else self._settings.client_seconds
        if self._waited <= seconds:
            return
        if self._is_receiving and not (unsent or self._is_refused):
            self._refuse(RequestTimeout(f"The request stalled for GLR_CLIENT_SECONDS, which is {seconds:g}."))
        else:
            self.transport.abort()

    def _refuse(self, error: GLRError) -> None:
        """Leaves closing to the client or the watch, since closing on unread bytes would destroy the refusal."""
        cycle = self._answering
        has_reply = cycle and cycle.response_started and (cycle.more_body or not cycle.response_complete)
        self._abandon_requests()
        self.connections.discard(self)
        self._is_refused, self._answering = True, None
        self._waited = self._head_bytes = 0
        if not has_reply:
            self.transport.write(raw_refusal(error))
        self.transport.write_eof()
        self.flow.resume_reading()

    def _abandon_requests(self) -> None:
        self.pipeline.clear()
        self.flow.unparsed.clear()
        if cycle := self._answering:
            cycle.disconnected, cycle.waiting_for_100_continue = True, False
            cycle.message_event.set()


class _Flow(FlowControl):
    """Reads no more while some of what was read is unparsed."""

    def __init__(self, transport: asyncio.Transport) -> None:
        super().__init__(transport)
        self.unparsed = bytearray()

    def resume_reading(self) -> None:
        if self.read_paused and not self.unparsed:
            super().resume_reading()
