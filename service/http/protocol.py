"""uvicorn's HTTP protocol, with a reply's head and body sent as one packet.

uvicorn writes them apart, and for a one-row prediction that second system call costs as much as the key, the
metrics and the log together.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class OnePacketProtocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        self._joining = _Joining(transport)
        super().connection_made(cast(asyncio.Transport, self._joining))

    def on_response_complete(self) -> None:
        # A reply to HEAD has no body to wait for.
        self._joining.flush()
        super().on_response_complete()


class _Joining:
    """A transport that holds back the head of a 200 until the next write."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._head:
            self._transport.writelines((self._head, data))
            self._head = b""
        elif data[:13] == b"HTTP/1.1 200 ":
            self._head = data
        else:
            self._transport.write(data)

    def flush(self) -> None:
        if self._head:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()
