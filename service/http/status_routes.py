"""The calls for load balancers and monitoring."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from ..errors import StoreUnavailable
from ..metrics import exposition
from ..replies import Health, Readiness
from .bodies import json_reply
from .openapi import described, json_of
from .runtime import Serving

router = APIRouter(tags=["status"])

_METRICS = {"description": "Prometheus text.", "content": {"text/plain": {"schema": {"type": "string"}}}}


@router.get("/health", **described({200: json_of("Health", "Alive.")}))
async def health() -> Response:
    """Whether the process is alive."""
    return json_reply(Health(status="ok"))


@router.get("/ready", **described({200: json_of("Readiness", "Ready.")}, 503))
def ready(runtime: Serving) -> Response:
    """Whether to send it requests: the store answers or, failing that, a model is loaded."""
    try:
        runtime.operations.store.check()
    except StoreUnavailable:
        # Every replica loses the store at once. Taking them all out would end the predictions too.
        if not len(runtime.operations.cache):
            raise
        return json_reply(Readiness(status="ready", store="unavailable"))
    return json_reply(Readiness(status="ready", store="ok"))


@router.get("/metrics", **described({200: _METRICS}, 401, 403))
def metrics() -> Response:
    """Requests, latency, jobs and warnings, summed over this server's workers."""
    return Response(exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
