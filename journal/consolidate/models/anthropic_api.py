"""The Anthropic API, paid for with a key."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from journal.consolidate.models import base, failures, prices
from journal.consolidate.models.base import Reply, Request, Unavailable, Usage

if TYPE_CHECKING:
    import anthropic
    from anthropic.types import Message, OutputConfigParam

_CREDENTIALS = ("API_KEY", "AUTH_TOKEN", "PROFILE", "CONFIG_DIR", "FEDERATION_RULE_ID")
_LOGIN = "check ANTHROPIC_API_KEY"
_WITHOUT_EFFORT = ("claude-haiku-4-5", "claude-sonnet-4-5")
_STOPS = {
    "refusal": failures.REFUSED,
    "max_tokens": failures.CUT_OFF,
    "model_context_window_exceeded": failures.TOO_LONG,
}


class Anthropic:
    subscription = False
    billed_to = "your Anthropic API account"

    def __init__(self, model: str = "") -> None:
        self.model = model or prices.DEFAULT_CLAUDE
        self.name = f"anthropic:{self.model}"

    def obstacle(self) -> str:
        if any(os.environ.get(f"ANTHROPIC_{name}", "").strip() for name in _CREDENTIALS):
            return ""
        return "No Anthropic API key was found; set ANTHROPIC_API_KEY"

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return prices.at_most(self.model, input_tokens, output_tokens)

    def ask(self, request: Request) -> Reply:
        if obstacle := self.obstacle():
            raise Unavailable(obstacle)
        message = self._send(request)
        read = message.usage.cache_read_input_tokens or 0
        written = message.usage.cache_creation_input_tokens or 0
        size = message.usage.input_tokens + read + written, message.usage.output_tokens
        usage = Usage(*size, prices.cost(self.model, *size, read=read, written=written))
        if message.stop_reason != "end_turn":
            cause = _STOPS.get(message.stop_reason or "", "stopped without an answer")
            raise base.unanswered(self, cause, usage)
        text = "".join(block.text for block in message.content if block.type == "text")
        return base.reply_from(self, text, usage)

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        import anthropic

        return anthropic.Anthropic(
            api_key=os.environ.get("ANTHROPIC_API_KEY", "").strip() or None,
            timeout=anthropic.Timeout(base.TIMEOUT, connect=10),
            # A redirect would take the key and the sessions to a host that nobody chose.
            http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
        )

    def _send(self, request: Request) -> "Message":
        import anthropic
        import httpx2

        output: OutputConfigParam = {"format": {"type": "json_schema", "schema": request.schema}}
        if not self.model.startswith(_WITHOUT_EFFORT):
            output["effort"] = base.EFFORT
        try:
            message = self._client.messages.create(
                model=self.model,
                max_tokens=base.MAX_OUTPUT_TOKENS,
                system=[
                    {
                        "type": "text",
                        "text": request.instructions,
                        "cache_control": {"type": "ephemeral"},
                    }
                ],
                messages=[{"role": "user", "content": request.input}],
                output_config=output,
            )
        except anthropic.APIStatusError as error:
            raise failures.failure(self, error.status_code, error.message, _LOGIN) from None
        except anthropic.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ReadTimeout):
                raise failures.timed_out(self, request) from None
            raise failures.unreachable(self) from None
        except (anthropic.AnthropicError, httpx2.InvalidURL, TypeError, ValueError):
            message = None
        # The SDK hands over whatever a proxy or a login page sent in the API's place.
        if not isinstance(message, anthropic.types.Message) or not message.usage:
            raise Unavailable(f"{self.name} could not be used; {_LOGIN} and ANTHROPIC_BASE_URL")
        return message
