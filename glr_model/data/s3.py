"""Opening an S3 bucket as the environment says, for the store and for many files alike."""

import os
from datetime import timedelta
from typing import Any

from obstore.store import S3Store

# Given any client option, obstore reads none of them from the environment itself.
_CLIENT_OPTIONS = (
    "allow_http",
    "allow_invalid_certificates",
    "connect_timeout",
    "default_content_type",
    "http1_only",
    "http2_keep_alive_interval",
    "http2_keep_alive_timeout",
    "http2_keep_alive_while_idle",
    "http2_only",
    "pool_idle_timeout",
    "pool_max_idle_per_host",
    "proxy_ca_certificate",
    "proxy_excludes",
    "proxy_url",
    "randomize_addresses",
    "read_timeout",
    "timeout",
    "user_agent",
)
# boto3 renews temporary keys when ten minutes or more are left.
_KEYS_LAST = timedelta(minutes=10)


def open_bucket(url: str, retry_config: Any = None, **client_defaults: str) -> S3Store:
    """An `AWS_*` variable wins over `client_defaults`. Raises `ValueError` where there are no credentials."""
    client: Any = client_defaults | {name: value for name in _CLIENT_OPTIONS if (value := _variable(name))}
    needs_no_search = _variable("access_key_id") or _variable("skip_signature").lower() in ("true", "1")
    settings = {} if needs_no_search and not _variable("profile") else _as_amazons_tools()
    if settings.get("endpoint", "").startswith("http://"):
        client.setdefault("allow_http", True)
    return S3Store.from_url(url, client_options=client, retry_config=retry_config, **settings)


def polars_options(bucket: S3Store) -> dict[str, str]:
    """What makes polars, which has an S3 client of its own, reach the same bucket as the same user."""
    provider: Any = bucket.credential_provider
    keys = provider() if provider else {}
    options = {**bucket.config, **(bucket.client_options or {}), **keys}
    return {f"aws_{name}": str(value) for name, value in options.items() if value and name != "expires_at"}


def _as_amazons_tools() -> dict[str, Any]:
    """The credentials, region and endpoint from a profile in ~/.aws, or from the machine's role."""
    # Slow to import, and keys in the environment need none of it.
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError
    from obstore.auth.boto3 import Boto3CredentialProvider

    try:
        session = boto3.Session(region_name=_variable("region") or None)
        if session.get_credentials() is None:
            raise ValueError("no credentials were found in the AWS_* variables, in ~/.aws or in a role")
        endpoint = session.client("s3").meta.endpoint_url
    except (BotoCoreError, ClientError) as error:
        raise ValueError(str(error)) from None
    settings: dict[str, Any] = {"credential_provider": Boto3CredentialProvider(session, ttl=_KEYS_LAST)}
    if not _variable("endpoint") and not endpoint.endswith(".amazonaws.com"):
        settings["endpoint"] = endpoint
    return settings


def _variable(name: str) -> str:
    return os.environ.get(f"AWS_{name.upper()}", "")
