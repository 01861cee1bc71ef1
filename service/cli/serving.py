"""The commands that start the server and tell its key."""

from typing import Annotated

import typer

from ..errors import InvalidSetting
from ..settings import Settings
from ..threads import size_thread_pools
from .options import Call, command
from .terminal import harmless


# Keys are no options, since any user of a machine can read its command lines.
@command(Settings, without=["store", "api_key", "predict_key"], json=False)
def serve_command(
    call: Call,
    demo: Annotated[
        bool, typer.Option("--demo", envvar="GLR_DEMO", help="Also serve `demo`, a model of made-up sales.")
    ] = False,
) -> None:
    from ..server import serve

    typed = {name: ",".join(text for each, text in call.fields if each == name) for name, _ in call.fields}
    settings = Settings.load(store=call.settings.store, **typed)
    if not demo:
        serve(settings)
        return
    size_thread_pools(settings.threads)
    from ..demo import ensure_demo, invitation

    row = ensure_demo(settings)
    serve(settings, lambda url: typer.echo(harmless(invitation(url, row, settings.needs_key))))


@command(json=False)
def key_command(call: Call) -> None:
    # Here, since `serve` must size NumPy's threads before it loads.
    from ..operations import Operations

    settings = call.settings
    key = settings.api_key.get_secret_value() if settings.api_key else Operations(settings).stored_key()
    if key is None:
        raise InvalidSetting(
            f"GLR_API_KEY is not set, and the store {settings.store!r} holds no key. A server makes one when it "
            "first listens beyond this machine; on localhost it needs none."
        )
    typer.echo(key)
