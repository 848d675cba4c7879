"""The one predict loop and its journal."""

import json
from contextlib import suppress
from operator import itemgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgbench import QGBenchError
from qgbench.data.store import Prepared
from qgbench.decoding import beam_generator
from qgbench.decoding.generator import Generator, Reply
from qgbench.decoding.predictor import Journal, Predictor
from qgbench.models.hardware import Hardware
from qgbench.runs.loading import load_generator
from qgbench.store.journal import Batch, append_batch, read_journal
from tests.models.helpers import CPU

ROWS = [{"id": name} for name in "abcde"]
QUESTIONS = [[f"Who is {name}?"] for name in "abcde"]


class Counting(Generator):
    def __init__(self, failing=""):
        self.asked = []
        self.failing = failing

    def ask(self, rows, wanted=1):
        for index, row in enumerate(rows):
            self.asked.append(row["id"])
            if row["id"] in self.failing:
                yield {index: Reply([], failure="it refused")}
            else:
                yield {index: Reply([f"Who is {row['id']}?"], cut=True, dropped_placeholders=2)}


def predict(generator, path, rows=ROWS, identity="model"):
    predictor = Predictor(generator, Journal(path, identity, itemgetter("id")))
    return predictor, predictor.predict(rows, lambda done: None)


@given(st.data())
def test_a_journal_cut_anywhere_gives_the_whole_result(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("journal") / "decoded.json"
    predict(Counting(), path)
    whole = path.read_bytes()
    kept = whole[: data.draw(st.integers(0, len(whole)))]
    path.write_bytes(kept + b"\0" * data.draw(st.sampled_from([0, 9])))
    again = Counting()
    predictor, questions = predict(again, path)
    assert questions == QUESTIONS
    assert again.asked == list("abcde")[kept.count(b"}}") :]
    assert (predictor.cut_passages, predictor.dropped_placeholders) == (5, 10)
    assert len(read_journal(path)) == 5


def test_a_failed_row_is_reported_and_asked_about_again(tmp_path):
    predictor, questions = predict(Counting(failing="bd"), tmp_path / "journal")
    assert [len(each) for each in questions] == [1, 0, 1, 0, 1]
    assert predictor.describe_unanswered() == "There is no question for 2 rows (b, d): it refused."
    again = Counting()
    assert predict(again, tmp_path / "journal")[1] == QUESTIONS
    assert again.asked == ["b", "d"]


def test_another_generators_questions_are_not_kept(tmp_path):
    predict(Counting(), tmp_path / "journal")
    other = Counting()
    predictor, _ = predict(other, tmp_path / "journal", identity="other")
    assert (other.asked, predictor.cut_passages) == (list("abcde"), 5)


def test_the_time_before_a_kill_counts(tmp_path):
    append_batch(tmp_path / "journal", Batch("model", {"a": QUESTIONS[0]}, 0, 0, {"seconds": 1000}))
    assert predict(Counting(), tmp_path / "journal")[0].clocks["seconds"] >= 1000


def test_both_journals_of_version_1_open_and_can_be_added_to(tmp_path):
    of_a_run = {
        "format_version": 1,
        "checkpoint": "model",
        "questions": {"a": "Who is a?", "b": ""},
    }
    of_a_run |= {"dropped_placeholders": 3, "clocks": {"seconds": 4.0}}
    (tmp_path / "run").write_text(json.dumps(of_a_run, indent=2) + "\n")
    predictor, questions = predict(Counting(), tmp_path / "run")
    assert (questions, predictor.dropped_placeholders) == ([QUESTIONS[0], [], *QUESTIONS[2:]], 9)
    assert len(read_journal(tmp_path / "run")) == 4
    (tmp_path / "out").write_text('\n{"format_version": 1, "questions": {"k": ["Who?", "Why?"]}}')
    assert [batch.questions for batch in read_journal(tmp_path / "out")] == [
        {"k": ["Who?", "Why?"]}
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My notes", "isn't qgbench's"),
        ('{"format_version": 2, "questions": 7}', "isn't qgbench's"),
        ('{"format_version": 99}', "Upgrade qgbench"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(tmp_path, text, message):
    (tmp_path / "journal").write_text(text)
    with pytest.raises(QGBenchError, match=message):
        predict(Counting(), tmp_path / "journal")
    assert (tmp_path / "journal").read_text() == text


@pytest.mark.slow
def test_a_search_resumes_with_the_batches_that_are_left(ass2s_run, sample, tmp_path, monkeypatch):
    # Without their entities, the rows' placeholders are dropped.
    rows = [row | {"entities": []} for row in Prepared(sample).rows("test")]
    collate = beam_generator.collate

    def run(path, batches=None):
        searched = []

        def watched(examples, device):
            if len(searched) == batches:
                raise KeyboardInterrupt
            searched.append(examples)
            return collate(examples, device)

        monkeypatch.setattr(beam_generator, "collate", watched)
        generator = load_generator(ass2s_run.folder, {"decode_batch_size": 10}, Hardware(CPU))
        codec, decode = generator.codec, generator.codec.decode
        stray = codec.vocabulary.ids["ORG_1"]
        monkeypatch.setattr(codec, "decode", lambda row, ids: decode(row, [*ids, stray]))
        predictor, questions = predict(generator, path, rows)
        return searched, questions, predictor.dropped_placeholders

    every_batch, *whole = run(tmp_path / "whole")
    with suppress(KeyboardInterrupt):
        run(tmp_path / "broken", batches=2)
    searched, *resumed = run(tmp_path / "broken")
    assert (len(every_batch), searched) == (5, every_batch[2:])
    assert resumed == whole
    assert whole[1] > 0
