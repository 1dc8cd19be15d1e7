"""The one interface behind which every model back end sits."""

from dataclasses import dataclass
from typing import Protocol

from journal.errors import JournalError
from journal.files import Json


@dataclass(frozen=True)
class Request:
    instructions: str  # the same for every request of a step, so it can be cached
    input: str
    schema: Json  # self-contained and strict: no references, every property required


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = None  # None where the price is unknown


@dataclass(frozen=True)
class Reply:
    answer: Json  # parsed, but not yet checked against the schema
    usage: Usage


class Unanswered(JournalError):
    """This request failed (a refusal, prose, cut-off JSON); others may still work."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage  # what the failed call cost, if it reached the model


class Unavailable(JournalError):
    """No request can work now (login, limit, network), so the run ends."""


class Model(Protocol):
    name: str  # `anthropic:claude-sonnet-5-5`
    subscription: bool
    billed_to: str  # for `status`: "your Claude subscription"

    def obstacle(self) -> str:
        """Why this device cannot run the model, with the next step; empty if it can. Free."""

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        """Dollars for a call of this size, at most; None where unknown."""

    def ask(self, request: Request) -> Reply: ...
