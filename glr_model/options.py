"""What a user may ask for. HTTP, the command line and Python all validate against these."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from .errors import InvalidOption, did_you_mean, quoted

FeatureType = Literal["number", "category", "zip", "date", "latitude", "longitude", "x", "y"]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


def _written_as_date(value: Any) -> Any:
    # pydantic would take a number, even in text, for seconds since 1970.
    if not isinstance(value, date) and not (isinstance(value, str) and value[4:5] == "-"):
        raise ValueError("write the date like 2025-01-01")
    return value


def _known_encoding(name: str) -> str:
    try:
        # This also fails for the codecs that are not for files, such as zip and idna.
        b"text".decode(name, errors="ignore")
    except (LookupError, ValueError):
        raise ValueError("name an encoding such as utf-8, utf-16, cp1252 or shift_jis") from None
    return name


NotBoolean = BeforeValidator(_not_boolean)
Coordinate = Annotated[float, Field(ge=-1e100, le=1e100), NotBoolean]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InvalidOption(cls._explain(error)) from None

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        # A misspelt option also shows as a missing one; the misspelling is the more useful message.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        first, path = problems[0], problems[0]["loc"]
        if first["type"] == "extra_forbidden" and len(path) == 1:
            return f"Unknown option {quoted(path[0])}. {did_you_mean(str(path[0]), cls.model_fields, 'Use:')}"
        if first["type"] == "missing" and len(path) == 1:
            return f"The option {path[0]!r} is required. {cls.model_fields[str(path[0])].description}"
        # pydantic ends the path with the name of the union member that it tried.
        place = ".".join(str(part) for part in path if "[" not in str(part))
        reasons = dict.fromkeys(
            problem["msg"].removeprefix("Value error, ")[:200] for problem in problems[:2]
            if problem["loc"][:1] == path[:1]
        )  # fmt: skip
        return f"Option {quoted(place)}: {'; or: '.join(reasons)}." if place else f"{'; '.join(reasons)}."


class LinearMap(Options):
    """h(x) = x."""

    kind: Literal["linear"] = "linear"


class QuadraticMap(Options):
    """Each feature and its square."""

    kind: Literal["quadratic"] = "quadratic"


class PolynomialMap(Options):
    """Each feature's powers up to `degree`; with `interactions`, every product of that total degree."""

    kind: Literal["polynomial"] = "polynomial"
    degree: Annotated[int, Field(ge=1, le=40), NotBoolean] | Literal["auto"] = "auto"
    interactions: bool = False


class ProjectionsMap(Options):
    """g(uᵀx), for `count` directions u drawn from the seed, or for the given `vectors`."""

    kind: Literal["projections"] = "projections"
    activation: Literal["square", "exp", "sigmoid", "cos"] = "cos"
    count: Annotated[int, Field(ge=1), NotBoolean] | None = None
    vectors: Annotated[list[list[Coordinate]], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _has_directions(self) -> Self:
        if (self.count is None) == (self.vectors is None):
            raise ValueError('give either "count" or "vectors"')
        return self


class SplineMap(Options):
    """A spline per feature, linear beyond the data. `knots` are the interior ones."""

    kind: Literal["spline"] = "spline"
    degree: Annotated[Literal[1, 3], NotBoolean] = 3
    knots: Annotated[int, Field(ge=0, le=1000), NotBoolean] | dict[str, list[Coordinate | str]] = 4


class AutoMap(Options):
    """The most accurate map, with nothing to tune."""

    kind: Literal["auto"] = "auto"


NamedMap = LinearMap | QuadraticMap | PolynomialMap | ProjectionsMap | SplineMap
MapKind = Literal["linear", "quadratic", "polynomial", "projections", "spline", "auto"]
_Map = Annotated[NamedMap | AutoMap, Field(discriminator="kind")]
FeatureMap = Annotated[
    _Map,
    BeforeValidator(
        lambda given: {"kind": given} if isinstance(given, str) else given,
        json_schema_input_type=MapKind | _Map,
    ),
]
Seed = Annotated[int, Field(ge=0, lt=2**63, description="Fixes every random choice."), NotBoolean]
Level = Annotated[float, Field(gt=0, lt=1, description="The chance that a range holds the price.")]
Estimate = Annotated[
    Literal["median", "mean"] | None,
    Field(description="Default: the median for a log target, else the mean."),
]


class FileOptions(Options):
    """How to read a file."""

    sheet: str | None = Field(None, description="The workbook's sheet. Default: the one with the columns.")
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        None, description="A text file's encoding, such as cp1252. Default: it is detected."
    )
    header: bool | None = Field(
        None, description="Whether the file has a header. If false, its columns are named 1, 2, 3 and so on."
    )


class TableOptions(FileOptions):
    """How to read a table of sales."""

    target: str | None = Field(None, description="The column to estimate, such as the price.")
    features: list[str] | None = Field(None, description="The columns to use. Default: every usable one.")
    ignore: list[str] = Field([], description="Columns to leave out.")
    types: dict[str, FeatureType] = Field({}, description="Columns' types, where they are inferred wrongly.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="How to read a date like 01/02/2024.")
    decimal_mark: Literal[".", ","] | None = Field(None, description="How to read a number like 1.234.")
    weight: str | None = Field(None, description="A column of frequency weights.")
    group: str | None = Field(None, description="The column that identifies the property. Default: it is found.")
    keep_all: bool = Field(False, description="Exclude no row that has a price, and take every cell at face value.")


class InspectOptions(TableOptions):
    feature_map: FeatureMap = Field(AutoMap(), description="The map to be fitted. Only `auto` sets priced rows aside.")
    like_input: bool = Field(False, description="Write CSV with the file's own separator and decimal mark.")


class EstimatorOptions(TableOptions):
    """How to fit any feature map."""

    target: str = Field(description="The column to estimate, such as the price.")
    ridge: Annotated[float, Field(ge=0, le=1e100), NotBoolean] | Literal["auto"] | None = Field(
        None, description="The penalty λ. Default: none for a named map; `auto` chooses its own."
    )
    target_transform: Literal["none", "log", "auto"] | None = Field(
        None, description="Default: none for a named map; `auto` chooses."
    )
    intercept: bool = Field(True, description="Whether h(x) includes the constant 1.")
    seed: Seed = 0


class FitOptions(EstimatorOptions):
    feature_map: FeatureMap = Field(AutoMap(), description="The feature map h.")
    comparables: bool = Field(False, description="Keep the sales, so that predictions can show similar ones.")
    description: str | None = Field(None, max_length=1000, description="A note to keep on the card.")
    increasing: list[str] = Field([], description="Numbers in which the estimate of `auto` may only rise.")
    decreasing: list[str] = Field([], description="Numbers in which the estimate of `auto` may only fall.")

    @model_validator(mode="after")
    def _only_auto_takes_directions(self) -> Self:
        if (self.increasing or self.decreasing) and not isinstance(self.feature_map, AutoMap):
            raise ValueError("'increasing' and 'decreasing' are for the map 'auto'; a named map is plain least squares")
        return self


class RowOptions(FileOptions):
    """How to read the rows that a model is asked about."""

    as_of: Annotated[date, BeforeValidator(_written_as_date)] | None = Field(
        None, description="Value every row at this date, whatever its own."
    )
    allow_missing: bool = Field(
        False, description="Take a left-out feature as unknown, even beside a name that may be its misspelling."
    )


class PredictOptions(RowOptions):
    level: Level = 0.9
    estimate: Estimate = None
    partial: bool = Field(False, description="Answer the good rows even if others are bad.")
    like_input: bool = Field(False, description="Write CSV with the file's own separator and decimal mark.")
    explain: bool = Field(False, description="Add each feature's contribution, and the reasons.")
    comparables: Annotated[int, Field(ge=0, le=100), NotBoolean] = Field(
        0, description="Add this many similar training sales."
    )
    radius: Annotated[float, Field(gt=0), NotBoolean] | None = Field(
        None, description="Only comparables within this many metres."
    )
    months: Annotated[float, Field(gt=0), NotBoolean] | None = Field(
        None, description="Only comparables sold this many months before, or less."
    )
    confidence: bool = Field(False, description="Add `fsd`, and `within_10`: the chance of being within 10%.")
    history: bool = Field(False, description="Add the value at each period of the price index.")

    @model_validator(mode="after")
    def _narrows_something(self) -> Self:
        if (self.radius or self.months) and not self.comparables:
            raise ValueError("'radius' and 'months' narrow the search for 'comparables', so say how many you want")
        return self


class EvaluateOptions(RowOptions):
    level: Level = 0.9
    estimate: Estimate = None
    by: str | None = Field(None, description="A column to break the figures down by.")
    period: Literal["month", "quarter", "year"] | None = Field(None, description="Break them down by sale date.")
    estimates: str | None = Field(None, description="A column of someone else's values, to score on the same rows.")
    seed: Seed = 0

    @model_validator(mode="after")
    def _has_one_breakdown(self) -> Self:
        if self.by is not None and self.period is not None:
            raise ValueError("Give 'by' or 'period', not both")
        return self


class CompareOptions(EstimatorOptions):
    candidates: Annotated[list[FeatureMap], Field(min_length=1, max_length=50)] | None = Field(
        None, description="Feature maps. Default: polynomial degrees 1 to 10, and `auto`."
    )
    split: Literal["random", "time"] = Field("random", description="`time` tests on later sales.")
    truth: str | None = Field(None, description="A column holding η(x), in a simulation.")
