"""Who may ask for what."""

import re
from functools import lru_cache
from hmac import compare_digest

from ..errors import Forbidden, Unauthorized
from ..settings import Settings, is_loopback

# Probes, the API's documentation and the page's own files: the same on every server, so no secret.
PUBLIC_PATHS = frozenset({"/health", "/ready", "/", "/docs", "/openapi.json", "/favicon.ico"})
PUBLIC_FOLDERS = ("/static/", "/docs/")
_PREDICT_KEY_READS = re.compile(r"/models/[^/]+/(schema|index)|/page/(models|form/[^/]+)")


@lru_cache(64)
def _names_loopback(host_header: bytes) -> bool:
    host = re.fullmatch(r"\[(.+)\](?::\d+)?|([^:]+)(?::\d+)?", host_header.decode("latin-1"))
    return host is not None and is_loopback(host[1] or host[2])


class Access:
    def __init__(self, settings: Settings) -> None:
        self._api_key, self._predict_key = (
            key.get_secret_value().encode() if key else b"" for key in (settings.api_key, settings.predict_key)
        )
        self._any_host = settings.open
        self._origins = {origin.encode() for origin in settings.cors_origins}

    def check(self, method: str, path: str, headers: dict[bytes, bytes]) -> None:
        if path in PUBLIC_PATHS or path.startswith(PUBLIC_FOLDERS):
            return
        if self._api_key or self._predict_key:
            self._check_key(method, path, headers.get(b"authorization", b""))
        else:
            self._check_browser(headers.get(b"host", b"localhost"), headers.get(b"origin"))

    def _check_key(self, method: str, path: str, authorization: bytes) -> None:
        scheme, _, key = authorization.partition(b" ")
        key = key.strip()
        if not key or scheme.lower() != b"bearer":
            raise Unauthorized("This call needs a key. Send it as the header `Authorization: Bearer KEY`.")
        if compare_digest(key, self._api_key):
            return
        if not compare_digest(key, self._predict_key):
            raise Unauthorized("The key is wrong. Send GLR_API_KEY, or GLR_PREDICT_KEY to predict.")
        if path != "/predict" and not (method == "GET" and _PREDICT_KEY_READS.fullmatch(path)):
            raise Forbidden("This key may only predict, and read schemas and indices. Send GLR_API_KEY for the rest.")

    def _check_browser(self, host: bytes, origin: bytes | None) -> None:
        """With no key, these are all that keep a web page from using the service through a visitor."""
        # A page can point its own domain at 127.0.0.1, and is then of the same origin.
        if not (self._any_host or _names_loopback(host)):
            raise Forbidden(
                "With no key, the service answers only as localhost. To reach it by another name, "
                "set GLR_API_KEY, or GLR_OPEN=true to run without one."
            )
        if origin is None or origin.partition(b"://")[2].lower() == host.lower():
            return
        if origin not in self._origins and b"*" not in self._origins:
            raise Forbidden("Pages of other sites may not call the service. List yours in GLR_CORS_ORIGINS.")
