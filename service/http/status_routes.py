"""The calls for load balancers and monitoring."""

import asyncio

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from ..errors import StoreUnavailable
from ..metrics import exposition
from ..replies import Health, Readiness
from .bodies import json_reply
from .dependencies import Serving
from .openapi import described, json_of

router = APIRouter(tags=["status"])

# Within the second that a probe usually waits.
_PROBE_SECONDS = 0.5
_SCRAPE_SECONDS = 2
_METRICS = {"description": "Prometheus text.", "content": {"text/plain": {"schema": {"type": "string"}}}}


@router.get("/health", **described({200: json_of("Health", "Alive.")}))
async def health() -> Response:
    """Whether the process is alive."""
    return json_reply(Health(status="ok"))


@router.get("/ready", **described({200: json_of("Readiness", "Ready.")}, 503))
async def ready(runtime: Serving) -> Response:
    """Whether to send it requests: the store answers or, failing that, a model is loaded."""
    # Every replica loses the store at once. Taking them all out would end the predictions too.
    can_predict = runtime.operations.has_loaded_model()
    if await runtime.store_answers(_PROBE_SECONDS if can_predict else None):
        return json_reply(Readiness(status="ready", store="ok"))
    if can_predict:
        return json_reply(Readiness(status="ready", store="unavailable"))
    raise StoreUnavailable("The store does not answer, and no model is loaded. Check GLR_STORE and its credentials.")


@router.get("/metrics", **described({200: _METRICS}, 401, 403))
async def metrics(runtime: Serving) -> Response:
    """Requests, latency, jobs and warnings, summed over this server's workers; and each live model's newest sale."""
    # A scrape must not hang on a store that is away, which is when it is needed most.
    if await runtime.store_answers(_SCRAPE_SECONDS):
        await asyncio.to_thread(runtime.operations.note_newest_sales)
    text = await asyncio.to_thread(exposition, runtime.operations.newest_sales)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
