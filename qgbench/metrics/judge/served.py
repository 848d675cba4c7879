"""A judge behind an OpenAI-compatible server."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from httpx2 import AsyncClient

from qgbench.base.errors import QGBenchError
from qgbench.io.chat import Chat, ChatError
from qgbench.io.keys import Credentials
from qgbench.metrics.judge.rubric import score_of

RETRIES = 6
TIMEOUT = 300.0  # seconds for a reply, which may hold long reasoning
_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?")


class ServedJudge:
    """Asks a server about several prompts at once, and reads the verdict in each reply."""

    def __init__(self, model: str, url: str, key_variable: str | None, concurrency: int) -> None:
        if not _ADDRESS.fullmatch(url):
            raise QGBenchError(
                "--judge-url must be like http://localhost:8080/v1. For a key, name the variable "
                "that holds it with --judge-key-variable."
            )
        self.name = model
        self.identity = f"{url.rstrip('/')} {model}"
        self.last_refusal: str | None = None
        self._url = url
        self._chat = Chat(url, Credentials(url, key_variable), RETRIES, TIMEOUT)
        self._concurrency = concurrency
        self._refusals_in_a_row = 0
        self._failure: ChatError | None = None
        self._is_stopping = False

    def score(self, reply: str) -> float | None:
        """Read a reply as a score from 0 to 100, or None if it holds no verdict."""
        return score_of(reply)

    def ask(self, prompts: Sequence[str], save: Callable[[str, str], None]) -> None:
        """Save the reply to each prompt that the server doesn't refuse."""
        self._failure = None
        self._is_stopping = False
        # A thread of its own, because a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            asking = thread.submit(asyncio.run, self._ask_all(iter(prompts), save))
            try:
                asking.result()
            finally:  # after Ctrl-C, the calls under way are still saved
                self._is_stopping = True
        if self._failure:
            raise QGBenchError(
                f"The judge at {self._url} {self._failure.fault}. Check --judge-url, --judge-model "
                "and --judge-key-variable, or lower --judge-concurrency. The replies so far are "
                "saved, so the same command goes on from here."
            )

    async def _ask_all(self, waiting: Iterator[str], save: Callable[[str, str], None]) -> None:
        async with self._chat.connect() as client:
            workers = [self._work(client, waiting, save) for _ in range(self._concurrency)]
            await asyncio.gather(*workers)

    async def _work(
        self, client: AsyncClient, waiting: Iterator[str], save: Callable[[str, str], None]
    ) -> None:
        for prompt in waiting:
            if self._failure or self._is_stopping:
                return
            request = {"model": self.name, "messages": [{"role": "user", "content": prompt}]}
            try:
                save(prompt, await self._chat.reply(client, request, None))
                self._refusals_in_a_row = 0
            except ChatError as error:
                self.last_refusal = error.fault
                self._refusals_in_a_row += 1
                if self._refusals_in_a_row > _patience(error):
                    self._failure = error


def _patience(error: ChatError) -> int:
    """Give how many such errors in a row are put down to their rows, and not to the server."""
    if error.may_be_the_prompts:
        return 50
    return 0 if error.may_pass else 3  # one that may pass has had its retries
