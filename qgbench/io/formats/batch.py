"""The results of OpenAI's and Anthropic's batch APIs, as predictions in the order of their ids."""

import re
from collections.abc import Iterator
from typing import Any

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.io.fields import Record, as_id, natural_order
from qgbench.io.formats import json_records
from qgbench.io.formats.file import File
from qgbench.io.streams import all_rows

_CUSTOM_ID = re.compile(r'(?<!\\)"custom_id"\s*:')
_OUTCOME = re.compile(r'(?<!\\)"(?:response|result|error)"\s*:\s*\{')


class _Failed(Exception):
    """A request has no reply. The argument is the service's reason."""


def fits(file: File) -> bool:
    is_batch = _CUSTOM_ID.search(file.start) and _OUTCOME.search(file.start)
    return bool(is_batch) and json_records.fits(file)


def records(file: File) -> Iterator[Record]:
    """Give each reply under its `custom_id`. A failure is forgiven if a retry's reply is there."""
    replies = []
    failures = {}
    for place, result in all_rows(json_records.records(file), file.path):
        request_id = as_id(result.get("custom_id")) if isinstance(result, dict) else None
        if request_id is None:
            raise QGBenchError(f"{place}: this result has no custom_id. Fetch the batch again.")
        try:
            replies.append(Record(place, {"id": request_id, "prediction": _reply(result)}))
        except _Failed as failure:
            failures[request_id] = f"{request_id} ({str(failure)[:200]})"
        except (KeyError, IndexError, TypeError, AttributeError):
            raise QGBenchError(
                f"{place}: the result for {request_id} isn't a reply of OpenAI's or Anthropic's "
                "batch API. Give the results as they were downloaded."
            ) from None
    for reply in replies:
        failures.pop(reply.value["id"], None)
    if failures:
        raise QGBenchError(
            f"{file.path}: {counted(len(failures), 'request')} failed: "
            f"{some(list(failures.values()), 10)}. Send them again and append the results, or "
            "delete their lines and score the rest with --subset."
        )
    yield from sorted(replies, key=lambda reply: natural_order(reply.value["id"]))


def _reply(result: dict[str, Any]) -> str:
    return _anthropic_reply(result["result"]) if "result" in result else _openai_reply(result)


def _anthropic_reply(result: dict[str, Any]) -> str:
    if result["type"] != "succeeded":  # it is errored, canceled or expired
        raise _Failed(_reason(result.get("error")) or result["type"])
    message = result["message"]
    texts = [block["text"] for block in message["content"] if block["type"] == "text"]
    if not texts:
        raise _Failed(f"no text, with the stop reason {message.get('stop_reason')}")
    return "".join(texts)


def _openai_reply(result: dict[str, Any]) -> str:
    if result.get("error"):
        raise _Failed(_reason(result["error"]))
    status = result["response"].get("status_code", 200)
    body = result["response"].get("body") or {}
    if str(status) != "200" or body.get("error"):
        raise _Failed(_reason(body.get("error")) or f"status {status}")
    if "output" in body:  # the Responses API
        messages = [item for item in body["output"] if item["type"] == "message"]
        parts = [part for message in messages for part in message["content"]]
        texts = [part["text"] for part in parts if part["type"] == "output_text"]
        if not texts:
            raise _Failed(f"no text, with the status {body.get('status')}")
        return "".join(texts)
    choice = body["choices"][0]
    text: str | None = choice["message"]["content"] if "message" in choice else choice["text"]
    # A reasoning model may use up its tokens before it writes anything.
    if text is None or (not text and choice.get("finish_reason") != "stop"):
        refusal = choice.get("message", {}).get("refusal")
        raise _Failed(refusal or f"no text, with the finish reason {choice.get('finish_reason')}")
    return text


def _reason(error: Any) -> str:
    """Find an error's message. Anthropic nests it one level deeper than OpenAI."""
    if isinstance(error, dict):
        return _reason(error.get("message") or error.get("error") or error.get("code"))
    return str(error or "")
