"""Errors as an HTTP client sees them."""

from http import HTTPStatus

from glr_model.errors import GLRError, InvalidRows

from .logs import log_fault
from .replies import Problem

# Any other refusal is a 422.
_STATUSES = {
    "malformed_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "model_not_found": 404,
    "job_not_found": 404,
    "not_acceptable": 406,
    "request_timeout": 408,
    "version_is_live": 409,
    "too_large": 413,
    "busy": 429,
    "headers_too_large": 431,
    "internal_error": 500,
    "interrupted": 503,
    "model_damaged": 503,
    "store_unavailable": 503,
    "store_full": 507,
}


def problem(status: int, code: str, detail: str) -> Problem:
    return {"title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}


def problem_for(error: BaseException) -> Problem:
    """Anything but a refusal is a fault of ours, and is logged."""
    if not isinstance(error, GLRError):
        log_fault(error)
        return problem(500, "internal_error", "The service failed. Its log says where; please report it.")
    reply = problem(_STATUSES.get(error.code, 422), error.code, str(error))
    if isinstance(error, InvalidRows):
        reply["errors"] = error.errors
    return reply
