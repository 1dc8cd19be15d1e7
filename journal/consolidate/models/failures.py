"""Tells a failure that ends the run from one that spares the other requests.

What a server or client says may quote the request or the key, so it is searched but never shown.
"""

import json
import re

from journal.consolidate.models.base import (
    MAX_OUTPUT_TOKENS,
    Model,
    Request,
    Unavailable,
    Usage,
    unanswered,
)
from journal.errors import JournalError
from journal.text import tokens

REFUSED = "refused the request"
CUT_OFF = "ran out of room before its answer was complete"
TOO_LONG = "found the request too long"

_TOO_LONG = re.compile(r"too long|context[ _](window|length|size)|exceeds the maximum length", re.I)
_LIMIT = re.compile(r"credit balance|usage[ _]limit|hit your .{0,20}limit|quota", re.I)
_LOGIN = re.compile(r"not logged in|/login|(log|sign) ?in again|(access|refresh) token", re.I)
_NETWORK = re.compile(r"unable to connect|connection (error|failed|refused)|error sending", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|model is not supported|model.{0,80}not (found|exist)", re.I
)


def failure(
    model: Model, status: int | None, said: str, login: str, usage: Usage | None = None
) -> JournalError:
    """The error for an HTTP status and message. `login` says how to mend the credentials."""
    code = f" (HTTP {status})" if status else ""
    if status in (402, 429) or _LIMIT.search(said):
        return Unavailable(f"{model.name} is at a rate, usage or credit limit{code}; try later")
    if status in (401, 403) or (not status and _LOGIN.search(said)):
        return Unavailable(f"{model.name} did not accept the login{code}; {login}")
    if status in (404, 405) or (status and status < 400) or _NO_MODEL.search(said):
        return Unavailable(f"{model.name} was not found{code}; check the model's name and address")
    if status in (502, 503, 529):
        return Unavailable(f"{model.name} is overloaded or down{code}; try later")
    if not status and _NETWORK.search(said):
        return unreachable(model)
    if status == 413 or _TOO_LONG.search(said):
        return unanswered(model, TOO_LONG, usage)
    return unanswered(model, f"failed{code}", usage)


def unreachable(model: Model) -> Unavailable:
    return Unavailable(f"{model.name} could not be reached; check the network and its address")


def presumed_usage(model: Model, request: Request) -> Usage:
    """For a call whose cost was not reported: the most that it can have been."""
    size = tokens(request.instructions + request.input + json.dumps(request.schema))
    return Usage(usd=model.price(size, MAX_OUTPUT_TOKENS))


def timed_out(model: Model, request: Request) -> JournalError:
    return unanswered(model, "took too long to answer", presumed_usage(model, request))
