"""A multipart form, read as it arrives: its file into a spool, and its other fields into memory."""

from collections.abc import AsyncIterator

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from ..errors import InvalidBody
from ..spool import Spool

_MOST_FIELDS = 1000
_MOST_FIELD_BYTES = 2**20
_ONE_FILE = 'The form must hold one file, named "file". With curl: -F file=@sales.csv'


async def read_form(content_type: bytes, chunks: AsyncIterator[bytes], file: Spool) -> list[tuple[str, str]]:
    """Returns the fields."""
    form = _Form(file)
    if not (boundary := parse_options_header(content_type)[1].get(b"boundary")):
        raise InvalidBody("The form's Content-Type names no boundary. Leave that header to your HTTP client.")
    try:
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": form.on_header_text,
                "on_header_value": form.on_header_text,
                "on_header_end": form.on_header_end,
                "on_headers_finished": form.on_headers_finished,
                "on_part_data": form.on_part_data,
                "on_end": form.on_end,
            },
        )
        async for chunk in chunks:
            parser.write(chunk)
    except FormParserError:
        raise InvalidBody("The form cannot be read: it is not valid multipart data.") from None
    if not form.has_file:
        raise InvalidBody(_ONE_FILE)
    if not form.has_ended:
        raise InvalidBody("The form is cut short: its closing boundary is missing.")
    return [(name.decode(errors="replace"), text.decode(errors="replace")) for name, text in form.fields]


class _Form:
    def __init__(self, file: Spool) -> None:
        self.fields: list[tuple[bytes, bytearray]] = []
        self.has_file = self.has_ended = self._in_file = False
        self._file, self._field_bytes = file, 0
        self._header = self._disposition = b""

    def on_header_text(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_end(self) -> None:
        name = b"content-disposition"
        if self._header.lower().startswith(name):
            self._disposition = self._header[len(name) :]
        self._header = b""

    def on_headers_finished(self) -> None:
        options, self._disposition = parse_options_header(self._disposition)[1], b""
        if b"name" not in options:
            raise InvalidBody("The form cannot be read: one of its parts has no name.")
        self._in_file = options[b"name"] == b"file" and b"filename" in options
        if self._in_file and self.has_file:
            raise InvalidBody(_ONE_FILE)
        if self._in_file:
            self.has_file = True
        else:
            self.fields.append((options[b"name"], bytearray()))
            self._count(len(options[b"name"]))

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._in_file:
            self._file.write(data[start:end])
        else:
            self._count(end - start)
            self.fields[-1][1].extend(data[start:end])

    def on_end(self) -> None:
        self.has_ended = True

    def _count(self, size: int) -> None:
        self._field_bytes += size
        if self._field_bytes > _MOST_FIELD_BYTES:
            raise InvalidBody('Only the form\'s "file" may be large. Send the table under that name.')
        if len(self.fields) > _MOST_FIELDS:
            raise InvalidBody(f"The form has over {_MOST_FIELDS:,} fields. Send a list in one field, as JSON.")
