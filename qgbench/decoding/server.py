"""Any OpenAI-compatible server as a Generator."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any

from annotated_types import Ge, Gt, Le

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import Natural, Positive, require
from qgbench.decoding.generator import Generator
from qgbench.models.base import Row
from qgbench.models.prompted.prompts import Messages, Prompts, PromptSettings

KEY = "OPENAI_API_KEY"


@dataclass(frozen=True, kw_only=True)
class ServerSettings(PromptSettings):
    """`weights` is the server's name for the model, and `max_source` counts words."""

    url: str
    max_length: Positive = 64
    temperature: Annotated[float, Ge(0)] = 0.0
    top_p: Annotated[float, Gt(0), Le(1)] = 1.0
    concurrency: Annotated[int, Gt(0), Le(256)] = 8
    retries: Natural = 6
    timeout: Annotated[float, Gt(0)] = 120.0

    def __post_init__(self) -> None:
        super().__post_init__()
        # A run's record keeps the address, so it may hold no password or query.
        plain = re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", self.url)
        require((bool(plain), f"url must be like http://localhost:8080/v1. A key goes in {KEY}."))


class ServerGenerator(Generator):
    def __init__(self, settings: ServerSettings, examples: Sequence[Row], seed: int) -> None:
        from openai import OpenAI

        self.settings, self._seed, self._cut = settings, seed, 0
        self._prompts, self._key = Prompts(settings, examples, _words), os.environ.get(KEY, "")
        # The client waits and tries again after 408, 409, 429, 5xx and a lost connection.
        self._client = OpenAI(
            base_url=settings.url,
            api_key=self._key.strip() or "none",
            max_retries=settings.retries,
            timeout=settings.timeout,
        )

    @property
    def seconds_at_risk(self) -> float:
        return 0  # each reply may have been paid for

    @property
    def cut_passages(self) -> int:
        return self._cut

    def ask(self, rows: Sequence[Row], wanted: int = 1) -> Iterator[dict[int, list[str]]]:
        """After a failure or Ctrl-C, the replies that are on their way are still given."""
        if wanted > 1 and not self.settings.temperature:
            raise QGBenchError("Several questions from a server need --set temperature=0.7 or so.")
        waiting, size = iter(enumerate(rows)), self.settings.concurrency
        running: dict[Future[tuple[list[str], bool]], int] = {}
        failure: BaseException | None = None
        with ThreadPoolExecutor(size) as pool:
            while True:
                for at, row in islice(waiting, 0 if failure else size - len(running)):
                    running[pool.submit(self._ask, row, wanted)] = at
                if not running:
                    break
                try:
                    done = wait(running, return_when=FIRST_COMPLETED).done
                except KeyboardInterrupt as interrupt:
                    failure, done = interrupt, wait(running).done
                batch = {}
                for future in done:
                    at = running.pop(future)
                    if error := future.exception():
                        failure = failure or error
                    else:
                        batch[at], cut = future.result()
                        self._cut += cut
                yield batch
        if failure:
            raise failure

    def _ask(self, row: Row, wanted: int) -> tuple[list[str], bool]:
        messages, cut = self._prompts.of(row)
        # One request each, since many servers ignore `n`.
        replies = (self._reply(row["id"], messages, self._seed * 100 + n) for n in range(wanted))
        return list(dict.fromkeys(self._prompts.question(text, True) for text in replies)), cut

    def _reply(self, row_id: str, messages: Any, seed: int) -> str:
        from openai import APIConnectionError, APIStatusError

        settings = self.settings
        try:
            choice = self._client.chat.completions.create(
                model=settings.weights,
                messages=messages,
                max_tokens=settings.max_length,
                temperature=settings.temperature,
                top_p=settings.top_p,
                seed=seed % 2**31,
            ).choices[0]
            if isinstance(text := choice.message.content, str) and text.strip():
                return text.encode(errors="replace").decode()
            if choice.finish_reason == "length":
                fault = "wrote no question within max_length. Raise it for a model that reasons"
            elif choice.finish_reason in ("stop", "content_filter") and not text:
                return ""
            else:
                raise ValueError
        except APIConnectionError:
            fault = "doesn't answer. Check that it is running there, or raise the setting timeout"
        except APIStatusError as error:
            remedy = f"Check {KEY}" if error.status_code in (401, 403) else "Check url and weights"
            said = error.message.replace(self._key.strip() or KEY, KEY)
            fault = f"answered {error.status_code}: {said!r:.200}. {remedy}"
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            fault = "sent something other than a chat completion. Its url usually ends in /v1"
        raise QGBenchError(f"At row {row_id}, the server {settings.url} {fault}.")


def _words(messages: Messages) -> int:
    return sum(len(message["content"].split()) for message in messages)
