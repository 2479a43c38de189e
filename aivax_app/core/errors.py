"""What can go wrong, named for what happened. Each door renders these its own way.

AivaxError
├── InvalidInput, TooLarge
├── NotAuthenticated, NotFound
├── Forbidden ── WorkerStopped
├── Conflict ── SessionBusy, SessionFull
├── RateLimited
├── Unavailable ── Overloaded, DiskFull
└── ProviderFailed ── ProviderOverloaded, ContextOverflow, SettingRefused
"""

from typing import Any, Literal

FailureKind = Literal[
    "key", "model", "quota", "rate", "overflow", "connection", "silence", "setting", "other"
]


class AivaxError(Exception):
    """`message` is safe to show to the caller; `code` lets a page choose its own wording."""

    status = 500
    code = "server_error"

    def __init__(self, message: str, *, details: Any = None, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.details = details
        self.code = code or self.code


class InvalidInput(AivaxError):
    """`details`, when present, is a list of `{"field": "a.b", "message": ...}`."""

    status = 400
    code = "invalid_input"


class TooLarge(AivaxError):
    status = 413
    code = "too_large"


class NotAuthenticated(AivaxError):
    status = 401
    code = "not_authenticated"


class Forbidden(AivaxError):
    status = 403
    code = "forbidden"


class WorkerStopped(Forbidden):
    """The gateway's worker refused the request. `cause` is for staff only."""

    code = "refused"

    def __init__(self, cause: str) -> None:
        super().__init__("This request was refused.")
        self.cause = cause


class NotFound(AivaxError):
    status = 404
    code = "not_found"


class Conflict(AivaxError):
    status = 409
    code = "conflict"


class SessionBusy(Conflict):
    code = "session_busy"


class SessionFull(Conflict):
    code = "session_full"


class RateLimited(AivaxError):
    status = 429
    code = "rate_limited"

    def __init__(self, message: str, *, retry_after: int, code: str | None = None) -> None:
        super().__init__(message, code=code)
        self.retry_after = retry_after


class Unavailable(AivaxError):
    status = 503
    code = "unavailable"


class Overloaded(Unavailable):
    """Nothing was stored, so the same request can be sent again."""

    code = "overloaded"
    retry_after = 1


class DiskFull(Unavailable):
    def __init__(self) -> None:
        super().__init__("The server's disk is full. Try again later.")


class ProviderFailed(AivaxError):
    """The model gave no usable answer. `cause` is for staff only: it may quote the provider."""

    status = 502
    code = "provider_failed"
    provider_status: int | None = None
    param: str | None = None
    """The request field that the provider blames."""

    def __init__(
        self,
        cause: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        needs_fallback: bool = False,
        kind: FailureKind = "other",
    ) -> None:
        """With `needs_fallback`, asking this provider again cannot help, but asking another can."""
        super().__init__("The assistant could not answer. Try again.")
        self.cause = cause
        self.retryable = retryable
        self.retry_after = retry_after
        self.needs_fallback = needs_fallback
        self.kind: FailureKind = kind


class ProviderOverloaded(ProviderFailed):
    status = 503
    code = "provider_overloaded"


class ContextOverflow(ProviderFailed):
    """The request is more than the model can read, which is the caller's to fix."""

    status = 400
    code = "context_overflow"

    def __init__(self, cause: str, *, needs_fallback: bool = False) -> None:
        super().__init__(cause, needs_fallback=needs_fallback, kind="overflow")
        self.message = "The conversation is longer than the model's context. Send less, or start a new one."


class SettingRefused(ProviderFailed):
    """The model does not take a field that the caller sent, which is the caller's to fix."""

    status = 400
    code = "setting_refused"

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause, kind="setting")
        self.message = f"{field}: The model does not take this value. Leave it out."
        self.details = [{"field": field, "message": self.message}]


class StartupError(Exception):
    """The server cannot run as configured. The command line prints it without a traceback."""
