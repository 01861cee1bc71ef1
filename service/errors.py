"""Every way in which the service, as opposed to the library, refuses or fails.

GLRError
└── ServiceError
    ├── InvalidSetting     the service cannot start as it is set up
    ├── MalformedRequest   not HTTP
    ├── HeadersTooLarge
    ├── RequestTimeout     the client stalled
    ├── NotAcceptable      Accept rules out every format of the reply
    ├── InvalidBody        neither a JSON object nor a form with a file
    ├── Unauthorized       no key, or a wrong one
    ├── Forbidden          the key, host or origin may not do this
    ├── ModelNotFound      no such model or version
    ├── VersionIsLive      the live version cannot be deleted alone
    ├── JobNotFound
    ├── Busy               no room in the queue, or for a connection, body or reply
    ├── TimedOut           a job ran past its time limit
    ├── Interrupted        a job's process or server stopped
    ├── Crashed            a fault of ours, in a job's process
    ├── ModelDamaged       a stored file is not what was written
    └── StoreUnavailable   the store cannot be read or written
        └── StoreFull
"""

from glr_model.errors import GLRError


class ServiceError(GLRError):
    """The message names the cause and the fix."""


class InvalidSetting(ServiceError):
    code = "invalid_setting"


class MalformedRequest(ServiceError):
    code = "malformed_request"


class HeadersTooLarge(ServiceError):
    code = "headers_too_large"


class RequestTimeout(ServiceError):
    code = "request_timeout"


class NotAcceptable(ServiceError):
    code = "not_acceptable"


class InvalidBody(ServiceError):
    code = "invalid_body"


class Unauthorized(ServiceError):
    code = "unauthorized"


class Forbidden(ServiceError):
    code = "forbidden"


class ModelNotFound(ServiceError):
    code = "model_not_found"


class VersionIsLive(ServiceError):
    code = "version_is_live"


class JobNotFound(ServiceError):
    code = "job_not_found"


class Busy(ServiceError):
    code = "busy"


class TimedOut(ServiceError):
    code = "timed_out"


class Interrupted(ServiceError):
    code = "interrupted"


class Crashed(ServiceError):
    code = "internal_error"


class ModelDamaged(ServiceError):
    code = "model_damaged"


class StoreUnavailable(ServiceError):
    code = "store_unavailable"


class StoreFull(StoreUnavailable):
    code = "store_full"
