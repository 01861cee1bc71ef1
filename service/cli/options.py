"""A command's options, made from the pydantic model that validates them, so that each is declared once."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import date
from inspect import Parameter, Signature, signature
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from glr_model.errors import InvalidOption

from ..settings import Settings
from .terminal import refusals_reported

Command = Callable[..., None]

_PLACEHOLDERS = {int: "N", float: "NUMBER", str: "TEXT", list: "A,B", dict: "JSON", date: "DATE"}
_STORE = typer.Option("--store", metavar="FOLDER", help="A folder or an s3:// address. [env var: GLR_STORE]")
_JSON = typer.Option("--json", help="Print the body of the HTTP response.")


@dataclass(frozen=True)
class Call:
    """What every command is given. `fields` are the options that were typed, as a multipart form would hold them."""

    fields: list[tuple[str, str]]
    settings: Settings
    as_json: bool


def command(
    options: type[BaseModel] | None = None, *, without: Collection[str] = (), json: bool = True
) -> Callable[[Command], Command]:
    """Gives a function of (call, its own parameters…) an option per field of `options`, --store and --json."""
    declared = {name: field for name, field in (options.model_fields if options else {}).items() if name not in without}

    def decorate(function: Command) -> Command:
        def run(store: str | None, as_json: bool = False, **typed: Any) -> None:
            with refusals_reported(as_json):
                fields = [(name, text) for name in declared for text in _texts(name, typed.pop(name))]
                _texts("store", store)
                function(Call(fields, Settings.load(store=store), as_json), **typed)

        _, *own = signature(function).parameters.values()
        parameters = [
            *(_option(name, field, options is Settings) for name, field in declared.items()),
            *(parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in own),
            _keyword("store", Annotated[str | None, _STORE], None),
            *([_keyword("as_json", Annotated[bool, _JSON], False)] if json else []),
        ]
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _texts(name: str, typed: str | bool | list[str] | None) -> list[str]:
    texts = [] if typed is None else typed if isinstance(typed, list) else [str(typed)]
    # From an unset shell variable, `--model ""` must not come to mean the default model.
    if not all(text.strip() for text in texts):
        raise InvalidOption(f"The option {_flag(name)} is empty. Give it a value, or leave it out.")
    return texts


def _option(name: str, field: FieldInfo, is_setting: bool) -> Parameter:
    """It takes plain text and has no default of its own, so that the model alone judges and fills in."""
    kinds = sorted(dict.fromkeys(_kinds(field.annotation)), key=lambda kind: kind is dict)
    notes = [field.description or "", f"[env var: GLR_{name.upper()}]" if is_setting else ""]
    if field.is_required():
        notes.append("[required]")
    elif field.default is not False and isinstance(field.default, str | int | float):
        notes.append(f"[default: {field.default}]")
    explanation = " ".join(filter(None, notes))
    if kinds == [bool]:
        flags = f"{_flag(name)}/{_flag(f'no_{name}')}"
        return _keyword(name, Annotated[bool | None, typer.Option(flags, help=explanation)], None)
    placeholder = "|".join(kind if type(kind) is str else _PLACEHOLDERS.get(kind, "JSON") for kind in kinds)
    option = typer.Option(_flag(name), metavar=placeholder, help=explanation)
    return _keyword(name, Annotated[list[str] | None if list in kinds else str | None, option], None)


def _kinds(annotation: Any) -> Iterator[Any]:
    """The types and fixed words that an annotation allows."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from arguments
    elif origin in (list, tuple, dict):
        yield dict if origin is dict else list
    elif origin is not None:
        for member in arguments[:1] if origin is Annotated else arguments:
            yield from _kinds(member)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        # A feature map is given by its kind alone, or whole.
        yield from (annotation.model_fields["kind"].default, dict)
    elif annotation is not NoneType:
        yield annotation


def _keyword(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
