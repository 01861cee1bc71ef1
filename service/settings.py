"""Every setting. Each is also an environment variable: `max_rows` is GLR_MAX_ROWS."""

import ipaddress
from dataclasses import fields
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from glr_model.limits import DEFAULT_LIMITS, Limits

from .errors import InvalidSetting


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GLR_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on; 0 takes a free one.")
    store: str = Field("glr-store", description="Where models are kept: a folder, or s3://bucket/prefix.")
    workers: PositiveInt = Field(1, description="Serving processes.")
    threads: PositiveInt | None = Field(None, description="Threads for a fit. Default: the CPU quota.")
    access_log: bool = Field(True, description="Log a line for each request.")
    stop_seconds: PositiveInt = Field(8, description="How long requests get to finish after SIGTERM.")

    api_key: SecretStr | None = Field(None, description="The key that may do everything.")
    predict_key: SecretStr | None = Field(None, description="A key that may only predict and read schemas.")
    open: bool = Field(False, description="Serve with no key on any address.")
    cors_origins: Annotated[tuple[str, ...], NoDecode] = Field(
        (), description="Sites whose pages may call the service, separated by commas."
    )

    cache_bytes: PositiveInt = Field(512 * 2**20, description="Memory for loaded models, per worker.")
    refresh_seconds: PositiveFloat = Field(1.0, description="How often to look for other replicas' changes.")

    job_workers: PositiveInt = Field(2, description="Fits and comparisons that run at once, per worker.")
    job_queue: int = Field(16, ge=0, description="Fits and comparisons that may wait, per worker.")
    job_seconds: PositiveFloat = Field(3600.0, description="The time limit of a job.")
    job_silence_seconds: PositiveFloat = Field(10.0, description="A job fails when its server is silent this long.")

    client_seconds: PositiveFloat = Field(30.0, description="How long a client may stall, sending or reading.")
    max_connections: PositiveInt = Field(10_000, description="Open connections, per worker.")
    max_header_bytes: PositiveInt = Field(64 * 2**10, description="Bytes of a request's URL and headers.")
    max_bytes_in_flight: PositiveInt = Field(2**30, description="Bytes of all the bodies under way, per worker.")
    max_reply_bytes: PositiveInt = Field(4 * 2**30, description="Bytes of all the replies under way, per worker.")

    max_bytes: PositiveInt = Field(DEFAULT_LIMITS.max_bytes, description="Bytes of a body or file, also unpacked.")
    max_rows: PositiveInt = Field(DEFAULT_LIMITS.max_rows, description="Rows of a table.")
    max_columns: PositiveInt = Field(DEFAULT_LIMITS.max_columns, description="Columns of a table.")
    max_cells: PositiveInt = Field(DEFAULT_LIMITS.max_cells, description="Rows times columns.")
    max_weights: PositiveInt = Field(DEFAULT_LIMITS.max_weights, description="Weights of a model.")
    max_json_depth: PositiveInt = Field(DEFAULT_LIMITS.max_json_depth, description="Nesting of JSON.")
    max_name_length: PositiveInt = Field(DEFAULT_LIMITS.max_name_length, description="Characters of a column's name.")
    max_cell_length: PositiveInt = Field(DEFAULT_LIMITS.max_cell_length, description="Characters of a cell.")

    @classmethod
    def load(cls, **given: Any) -> Self:
        """The environment's settings, overridden by those of `given` that are not None."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            raise InvalidSetting(f"The setting GLR_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, given: Any) -> Any:
        if isinstance(given, str):
            return [origin.strip().rstrip("/").lower() for origin in given.split(",") if origin.strip()]
        return given

    @field_validator("api_key", "predict_key", mode="before")
    @classmethod
    def _trim_key(cls, given: Any) -> Any:
        # A key read from a file ends in a newline, which no header could carry.
        return (given.strip() or None) if isinstance(given, str) else given

    @property
    def needs_key(self) -> bool:
        return bool(self.api_key or self.predict_key) or not (self.open or is_loopback(self.host))

    @cached_property
    def limits(self) -> Limits:
        return Limits(**{limit.name: getattr(self, limit.name) for limit in fields(Limits)})
