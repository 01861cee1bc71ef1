"""The key that the service makes for itself when it needs one and was given none."""

import secrets

from ..errors import InvalidSetting
from .store import Store

API_KEY = "keys/api-key"


def stored_key(store: Store) -> str | None:
    data = store.read(API_KEY)
    if data is None:
        return None
    if not data.strip():
        raise InvalidSetting(f"The file {API_KEY} in the store is empty. Delete it, or set GLR_API_KEY.")
    return data.decode(errors="replace").strip()


def ensure_key(store: Store) -> str:
    """Replicas that start together all end up with the key of whichever was first."""
    while (key := stored_key(store)) is None:
        store.create(API_KEY, f"glr_{secrets.token_urlsafe(32)}\n".encode(), secret=True)
    return key
