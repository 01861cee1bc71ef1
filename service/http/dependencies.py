"""What FastAPI hands to a route."""

from typing import Annotated

from fastapi import Depends, Request

from .runtime import Runtime


async def _runtime(request: Request) -> Runtime:
    return request.app.state.runtime


Serving = Annotated[Runtime, Depends(_runtime)]
