"""Every setting. Each is also an environment variable: `max_rows` is GLR_MAX_ROWS."""

from dataclasses import fields
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from glr_model.limits import DEFAULT_LIMITS, Limits

from .errors import InvalidSetting


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GLR_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    store: str = "glr-store"
    workers: PositiveInt = 1
    threads: PositiveInt | None = None
    access_log: bool = True
    stop_seconds: PositiveInt = 8

    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None
    open: bool = False
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()

    cache_bytes: PositiveInt = 512 * 2**20
    refresh_seconds: PositiveFloat = 1.0

    job_workers: PositiveInt = 2
    job_queue: int = Field(16, ge=0)
    job_seconds: PositiveFloat = 3600.0
    job_silence_seconds: PositiveFloat = 10.0

    max_bytes: PositiveInt = DEFAULT_LIMITS.max_bytes
    max_rows: PositiveInt = DEFAULT_LIMITS.max_rows
    max_columns: PositiveInt = DEFAULT_LIMITS.max_columns
    max_cells: PositiveInt = DEFAULT_LIMITS.max_cells
    max_weights: PositiveInt = DEFAULT_LIMITS.max_weights
    max_json_depth: PositiveInt = DEFAULT_LIMITS.max_json_depth
    max_name_length: PositiveInt = DEFAULT_LIMITS.max_name_length
    max_cell_length: PositiveInt = DEFAULT_LIMITS.max_cell_length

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

    @cached_property
    def limits(self) -> Limits:
        return Limits(**{limit.name: getattr(self, limit.name) for limit in fields(Limits)})
