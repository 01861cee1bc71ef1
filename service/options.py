"""The library's options, with those that name a model in the store."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from glr_model.errors import InvalidOption, quoted
from glr_model.options import EvaluateOptions, FitOptions, NotBoolean, Options, PredictOptions

DEFAULT_MODEL = "default"
# A name is a folder of the store, a part of a URL and a file name, so it holds nothing that any would read.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
LAST_VERSION = 2**31 - 1


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidOption(
            f"{quoted(name)} cannot name a model. Use up to 64 letters, digits, dots, dashes and "
            "underscores, starting with a letter or digit"
        )
    return name


ModelName = Annotated[
    str,
    AfterValidator(checked_name),
    Field(description="The model's name.", json_schema_extra={"pattern": NAME_PATTERN}),
]
Version = Annotated[int, Field(ge=1, le=LAST_VERSION), NotBoolean]


class FitRequest(FitOptions):
    target: str = Field(
        default_factory=str, description="The column to estimate, such as the price. Required, except with `append`."
    )
    model: ModelName = DEFAULT_MODEL
    promote: bool = Field(True, description="Make the new version the live one.")
    append: bool = Field(
        False, description="Add these sales to those that the live version kept, and refit with its options."
    )

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if not self.append and "target" not in self.model_fields_set:
            raise ValueError("The option 'target' is required. The column to estimate, such as the price")
        return self


class PredictRequest(PredictOptions):
    model: ModelName = DEFAULT_MODEL
    version: Version | None = Field(None, description="Default: the live version.")


class EvaluateRequest(EvaluateOptions):
    model: ModelName = DEFAULT_MODEL
    version: Version | None = Field(None, description="Default: the live version.")
    against: Version | None = Field(None, description="Another version, to score on the same rows.")


class Promotion(Options):
    version: Version = Field(description="The version to make live.")
