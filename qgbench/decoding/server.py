"""Any OpenAI-compatible server as a Generator."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from anyio.from_thread import start_blocking_portal
from httpx2 import AsyncClient

from qgbench.base.errors import QGBenchError
from qgbench.decoding.generator import Generator, Reply, distinct
from qgbench.decoding.settings import ServerSettings
from qgbench.io.chat import Chat, ChatError
from qgbench.io.keys import Credentials
from qgbench.models.base import Row
from qgbench.models.prompted.prompts import Messages, Prompts

# A row that no server has a reason to refuse.
_PLAIN_TEXT = "The bridge opened in 1932."
_PLAIN_ROW = {
    "id": "",
    "paragraph": _PLAIN_TEXT,
    "passage": _PLAIN_TEXT,
    "passage_start": 0,
    "answer": "1932",
    "answer_start": _PLAIN_TEXT.index("1932"),
}


class ServerGenerator(Generator):
    """Asks about several rows at once, with one request for each question."""

    def __init__(
        self,
        settings: ServerSettings,
        examples: Sequence[Row],
        seed: int,
        key_variable: str | None,
    ) -> None:
        self.settings = settings
        self._seed = seed
        self.prompts = Prompts(settings, examples, _count_words)
        credentials = Credentials(settings.url, key_variable)
        self._chat = Chat(settings.url, credentials, settings.retries, settings.timeout)

    def ask(self, rows: Sequence[Row], wanted: int = 1) -> Iterator[dict[int, Reply]]:
        if wanted > 1 and self.settings.temperature == 0:
            raise QGBenchError("Several questions from a server need a temperature above 0.")
        with (
            start_blocking_portal() as loop,
            loop.wrap_async_context_manager(self._chat.connect()) as client,
        ):
            yield from _as_they_finish(
                lambda row: loop.start_task_soon(self._ask, client, row, wanted),
                rows,
                self.settings.concurrency,
            )

    async def _ask(self, client: AsyncClient, row: Row, wanted: int) -> Reply:
        messages, cut = self.prompts.of(row)
        try:
            # One request each, since many servers refuse or ignore `n`.
            texts = [await self._question(client, messages, number) for number in range(wanted)]
        except ChatError as error:
            if not error.may_be_the_prompts:
                raise self._failure(error) from None
            await self._require_answers(client)
            return Reply([], failure=f"the server {error.fault}")
        return Reply(distinct(texts), cut=cut)

    async def _require_answers(self, client: AsyncClient) -> None:
        """Tell a row that the server refuses from settings that it refuses, by a plain row."""
        messages, _ = self.prompts.of(_PLAIN_ROW)
        try:
            await self._question(client, messages, 0)
        except ChatError as error:
            raise self._failure(error) from None

    async def _question(self, client: AsyncClient, messages: Messages, number: int) -> str:
        settings = self.settings
        request = {
            "model": settings.weights,
            "messages": messages,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "seed": (self._seed * 100 + number) % 2**31 if settings.send_seed else None,
        }
        given = {name: value for name, value in request.items() if value is not None}
        reply = await self._chat.reply(client, given, settings.max_length)
        if question := self.prompts.question(reply, runs_on=True):
            return question
        remedy = "For a model that reasons first, raise max_length."
        raise ChatError("sent a reply with no question", remedy, may_be_the_prompts=True)

    def _failure(self, error: QGBenchError) -> QGBenchError:
        return QGBenchError(f"The server {self.settings.url} {error}")


def _as_they_finish(
    start: Callable[[Row], Future[Reply]], rows: Sequence[Row], at_once: int
) -> Iterator[dict[int, Reply]]:
    """Keep so many rows under way. After a failure or Ctrl-C, those under way are still given."""
    waiting = enumerate(rows)
    running: dict[Future[Reply], int] = {}
    failure: BaseException | None = None
    while True:
        if failure is None:
            for index, row in islice(waiting, at_once - len(running)):
                running[start(row)] = index
        if not running:
            break
        try:
            finished = wait(running, return_when=FIRST_COMPLETED).done
        except KeyboardInterrupt as interrupt:
            failure = interrupt
            finished = wait(running).done
        batch = {}
        for future in finished:
            index = running.pop(future)
            if future.exception() is None:
                batch[index] = future.result()
            elif failure is None:
                failure = future.exception()
        yield batch
    if failure is not None:
        raise failure


def _count_words(messages: Messages) -> int:
    return sum(len(message["content"].split()) for message in messages)
