"""One request to a server that speaks OpenAI's chat completions, with its retries and its errors.

OpenAI's own client isn't used: it takes credentials from the environment whatever the address, and
its timeout bounds each read and not the whole reply.
"""

import random
from collections.abc import Mapping
from contextlib import suppress
from json import JSONDecodeError
from typing import Any

import anyio
import httpx2

from qgbench.base.errors import QGBenchError
from qgbench.io.keys import Credentials

FIRST_PAUSE = 0.5  # seconds; it doubles with each try
LONGEST_PAUSE = 60.0
_QUOTED_CHARACTERS = 300
_NOT_A_COMPLETION = "sent something other than a chat completion"


class ChatError(QGBenchError):
    """A request that brought no text."""

    def __init__(
        self,
        fault: str,
        remedy: str,
        *,
        may_pass: bool = False,
        may_be_the_prompts: bool = False,
        pause: float | None = None,
    ) -> None:
        super().__init__(f"{fault}. {remedy}")
        self.fault = fault
        self.may_pass = may_pass  # so the request is tried again
        self.may_be_the_prompts = may_be_the_prompts  # so other prompts may still be answered
        self.pause = pause  # the seconds that the server asked us to wait


class Chat:
    """A connection to one server, for use inside an event loop."""

    def __init__(self, url: str, credentials: Credentials, retries: int, timeout: float) -> None:
        self._endpoint = f"{url.rstrip('/')}/chat/completions"
        self._credentials = credentials
        self._retries = retries
        self._timeout = timeout
        self._length_name = "max_tokens"

    def connect(self) -> httpx2.AsyncClient:
        """Make the client that `reply` takes. It follows no redirect, so a key stays here."""
        return httpx2.AsyncClient(
            headers=self._credentials.headers,
            timeout=None,
            limits=httpx2.Limits(max_connections=None),
            follow_redirects=False,
        )

    async def reply(
        self, client: httpx2.AsyncClient, request: Mapping[str, Any], max_length: int | None
    ) -> str:
        """Return the text of the server's reply, or raise ChatError."""
        tries = 0
        while True:
            try:
                return self._text_of(await self._post(client, request, max_length))
            except ChatError as error:
                if not error.may_pass or tries == self._retries:
                    raise
                usual = FIRST_PAUSE * 2 ** min(tries, 10) * random.uniform(0.75, 1)
                await anyio.sleep(min(usual if error.pause is None else error.pause, LONGEST_PAUSE))
                tries += 1

    async def _post(
        self, client: httpx2.AsyncClient, request: Mapping[str, Any], max_length: int | None
    ) -> httpx2.Response:
        length_name = self._length_name
        body = dict(request) if max_length is None else {**request, length_name: max_length}
        try:
            with anyio.fail_after(self._timeout):
                response = await client.post(self._endpoint, json=body)
        except TimeoutError:
            fault = f"didn't finish its reply within {self._timeout:g} seconds"
            raise ChatError(fault, "Raise the setting timeout.", may_pass=True) from None
        except httpx2.InvalidURL as error:
            raise ChatError(f"has no valid address ({error})", "Check url.") from None
        except httpx2.RequestError as error:
            fault = f"doesn't answer ({self._quoted(str(error) or type(error).__name__)})"
            raise ChatError(fault, "Check that it is running there.", may_pass=True) from None
        # Every other server knows max_tokens, and some ignore its successor in silence.
        wants_newer_name = response.status_code == 400 and "max_completion_tokens" in response.text
        if wants_newer_name and "max_tokens" in body:
            self._length_name = "max_completion_tokens"
            return await self._post(client, request, max_length)
        return response

    def _text_of(self, response: httpx2.Response) -> str:
        if not response.is_success:
            raise self._status_error(response)
        try:
            choices = response.json().get("choices")
            if not choices:
                fault = f"sent a reply with no choices: {self._reason(response)}"
                remedy = "Run the same command again later."
                raise ChatError(fault, remedy, may_pass=True, may_be_the_prompts=True)
            message = choices[0].get("message") or {}
            text = _content_text(message.get("content"))
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            if isinstance(error, JSONDecodeError) and response.text.startswith("{"):
                fault = "sent a reply that is cut off or garbled"
                remedy = "Run the same command again later."
                raise ChatError(fault, remedy, may_pass=True, may_be_the_prompts=True) from None
            raise ChatError(_NOT_A_COMPLETION, "Its url usually ends in /v1.") from None
        if text.strip():
            return text.encode(errors="replace").decode()  # JSON allows lone surrogates
        ending = choices[0].get("finish_reason")
        if ending == "length":
            fault = "reached its limit on tokens before it wrote a question"
            raise ChatError(fault, "Raise max_length.", may_be_the_prompts=True)
        reason = self._quoted(str(message.get("refusal") or f"finish_reason: {ending}"))
        fault = f"sent a reply with no text ({reason})"
        raise ChatError(fault, "Check weights and the template.", may_be_the_prompts=True)

    def _status_error(self, response: httpx2.Response) -> ChatError:
        status = response.status_code
        fault = f"answered {status}: {self._reason(response)}"
        pause = _retry_after(response)
        if status == 429:
            remedy = (
                "That is its rate limit or your quota. Lower the setting concurrency, or wait, and "
                "run the same command again."
            )
            return ChatError(fault, remedy, may_pass=True, pause=pause)
        if status in (408, 409) or status >= 500:
            remedy = "The fault is the server's. Run the same command again later."
            broke = status == 500  # the rest say that it is busy or out of reach
            return ChatError(fault, remedy, may_pass=True, may_be_the_prompts=broke, pause=pause)
        if status in (401, 403):  # some gateways answer 403 to a prompt that they moderate
            return ChatError(fault, self._credentials.remedy(), may_be_the_prompts=status == 403)
        if status in (404, 405) or status < 400:
            return ChatError(fault, "Check url and weights.")
        return ChatError(fault, "Change what it names, with --set.", may_be_the_prompts=True)

    def _reason(self, response: httpx2.Response) -> str:
        """Quote the server's own account of a failure."""
        reason: Any = response.text or response.reason_phrase
        with suppress(ValueError, RecursionError):
            reason = response.json()
        if isinstance(reason, list) and reason:  # as Gemini wraps it
            reason = reason[0]
        for key in ("error", "detail", "message"):
            if isinstance(reason, dict) and reason.get(key):
                reason = reason[key]
        return f'"{self._quoted(str(reason))}"'

    def _quoted(self, text: str) -> str:
        words = " ".join(self._credentials.hidden(text).split())
        return "".join(filter(str.isprintable, words[:_QUOTED_CHARACTERS]))


def _content_text(content: Any) -> str:
    """Take the text from a message's content, which is null, a string or a list of parts."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")


def _retry_after(response: httpx2.Response) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(response.headers[header]) * unit)
    return None
