"""The calls that take a table, and the jobs that they start."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from glr_model.options import CompareOptions, Options

from ..jobs import tasks
from ..options import FitRequest
from ..replies import ARROW, CSV, JSON, JobKind
from ..submission import Submission
from .bodies import json_reply, spooled_reply, spools, while_connected
from .dependencies import Serving
from .negotiation import header_list, media_type, prefers_async
from .openapi import BINARY, described, json_of, sends, table_body
from .runtime import Runtime

router = APIRouter(tags=["tables"])

Prefer = Annotated[str | None, Header(description="`respond-async` answers at once, with a job to follow.")]
_ERRORS = (401, 403, 413, 422, 429, 503)
_ACCEPTED = json_of("Job", "With `Prefer: respond-async`. `Location` is the job's path.")
_ACCEPTED |= sends("Location", "Preference-Applied")
_FITTED = json_of("ModelCard", "The new version.") | sends("Location")
_INSPECTED = json_of("Inspection", "What a fit would use.")
_INSPECTED["content"] |= {CSV: {"schema": {"type": "string"}}}
_ESTIMATES = json_of("Estimates", "One prediction per row, in order.") | sends("X-Model-Version", "X-Read")
_ESTIMATES["content"] |= {CSV: {"schema": {"type": "string"}}, ARROW: {"schema": BINARY}}


@router.post(
    "/fit",
    **described({201: _FITTED, 202: _ACCEPTED}, *_ERRORS, 404, 507, body=table_body("Fit")),
)
async def fit(request: Request, runtime: Serving, prefer: Prefer = None) -> Response:
    """Fit a model to a table of sales, and store it as a new version."""
    return await _job("fit", FitRequest, request, runtime)


@router.post("/predict", **described({200: _ESTIMATES}, *_ERRORS, 404, 406, body=table_body("Predict")))
async def predict() -> Response:
    """Estimate each row's price, with a range. With `Accept: text/csv`, get the rows back with theirs."""
    raise AssertionError("declared for the document only: the gate answers it")


@router.post(
    "/evaluate",
    **described({200: json_of("ModelEvaluation", "How well it did.")}, *_ERRORS, 404, body=table_body("Evaluate")),
)
async def evaluate(request: Request, runtime: Serving) -> Response:
    """Score a model on sales whose prices are known, alone or `against` another version."""
    return await with_table(tasks.evaluate, request, runtime)


@router.post("/inspect", **described({200: _INSPECTED}, *_ERRORS, 406, body=table_body("Inspect")))
async def inspect(request: Request, runtime: Serving) -> Response:
    """See each column's type, and what a fit would leave out. With `Accept: text/csv`, get the rows back with why."""
    kind = media_type(header_list(request.headers.raw, b"accept"), (JSON, CSV))
    return await with_table(tasks.inspect_csv if kind == CSV else tasks.inspect, request, runtime, kind)


@router.post(
    "/compare",
    **described(
        {200: json_of("Comparison", "Each map's error."), 202: _ACCEPTED}, *_ERRORS, 507, body=table_body("Compare")
    ),
)
async def compare(request: Request, runtime: Serving, prefer: Prefer = None) -> Response:
    """Find which feature map does best on held-out sales, and why. Stores no model."""
    return await _job("compare", CompareOptions, request, runtime)


@router.get("/jobs/{id}", **described({200: json_of("Job", "The job.")}, 401, 403, 404, 422, 503, 507))
def get_job(id: str, runtime: Serving) -> Response:
    """Follow a fit or comparison that was sent with `Prefer: respond-async`."""
    return json_reply(runtime.jobs.records.read(id))


@router.delete("/jobs/{id}", **described({200: json_of("Job", "The job.")}, 401, 403, 404, 422, 503, 507))
async def cancel_job(id: str, runtime: Serving) -> Response:
    """Stop a job. One that has ended, or is already storing its result, is left as it is."""
    return json_reply(await runtime.jobs.cancel(id))


async def in_worker(task: tasks.Task, sent: Submission, request: Request, runtime: Runtime, kind: str) -> Response:
    reply = runtime.bodies.reply(request.scope)
    await while_connected(request.receive, runtime.tables.submit(task, sent, reply=reply))
    return spooled_reply(reply, kind)


async def with_table(task: tasks.Task, request: Request, runtime: Runtime, kind: str = JSON) -> Response:
    runtime.tables.check_room()
    submission = await _submission(request, runtime)
    if submission.is_small_json:
        submission.open(runtime.limits)  # a malformed body is refused without starting a worker
    return await in_worker(task, submission, request, runtime, kind)


async def _submission(request: Request, runtime: Runtime) -> Submission:
    return await runtime.bodies.submission(request.scope, dict(request.headers.raw), request.receive)


async def _job(kind: JobKind, options: type[Options], request: Request, runtime: Runtime) -> Response:
    runtime.jobs.pool.check_room()
    submission = await _submission(request, runtime)
    later = prefers_async(header_list(request.headers.raw, b"prefer"))
    # What can be refused at once is, rather than after a wait in the queue.
    if submission.options is not None:
        options.parse(submission.options)
    elif submission.is_small_json:
        options.parse(submission.open(runtime.limits)[1])
    elif later:
        options.parse(await runtime.tables.submit(tasks.read_options, submission))
    if later:
        job = await runtime.jobs.start(kind, submission, request.scope["request_id"], spools(request.scope))
        return json_reply(job, 202, {"Location": f"/jobs/{job['id']}", "Preference-Applied": "respond-async"})
    if kind == "fit":
        await asyncio.to_thread(runtime.operations.check_store)
    result = await while_connected(request.receive, runtime.jobs.run(kind, submission, request.scope["request_id"]))
    if kind == "fit":
        return json_reply(result, 201, {"Location": f"/models/{result['model']}?version={result['version']}"})
    return json_reply(result)
