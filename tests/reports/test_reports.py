import json

import pytest

import qgbench
from qgbench.data import statistics
from qgbench.reports.tables import Table, render
from tests.helpers import free_port, qa, write_lines

TABLE = Table(["name", "n"], [["a|b_<i>\n$5 & \x1b[2J", "1.0"]])


@pytest.mark.parametrize(
    ("style", "line"),
    [
        ("table", "a|b_<i> $5 & [2J 1.0"),
        ("markdown", r"| a\|b\_\<i\> \$5 \& \[2J | 1.0 |"),
        ("latex", r"a\textbar{}b\_\textless{}i\textgreater{} \$5 \& {[}2J & 1.0 \\"),
    ],
)
def test_text_stays_text(style, line):
    assert line in [" ".join(each.split()) for each in render([TABLE], style).split("\n")]


def test_stats(cli, tmp_path):
    train = [
        qa("A dog chased cats.", "cats", "What did a dog chase?"),
        qa("A dog ran.", "dog", "Who ran?"),
    ]
    test = [qa("A dog chased cats.", "dog", "Why chase zebras?")]
    recipe = ""
    for name, rows in (("train", train), ("test", test)):
        write_lines(tmp_path / f"{name}.jsonl", rows)
        recipe += f'sources.{name}.path = "{name}.jsonl"\nsplits.{name}.source = "{name}"\n'
    (tmp_path / "pets.toml").write_text(recipe)
    (tmp_path / "vocab.txt").write_text("[PAD]\nwent\ncities\n##ing\ncity\n")
    arguments = [
        "stats",
        qgbench.prepare(tmp_path / "pets.toml"),
        "--wordpieces",
        tmp_path / "vocab.txt",
    ]

    figures = json.loads(cli(*arguments, "--json").stdout)
    lengths = figures["splits"]["train"]["lengths"]
    assert lengths["question"] == {
        "mean": 4.5,
        "median": 4.5,
        "max": 6,
    }
    assert figures["splits"]["train"]["question_types"]["who"] == 50
    assert figures["splits"]["test"]["unproducible"] == {"tokens": 50, "questions": 100}
    assert figures["overlap"] == {"test in train": {"titles": 0, "paragraphs": 1, "questions": 0}}
    assert (figures["vocabulary"]["words"], figures["vocabulary"]["roots"]) == (11, 10)
    assert figures["vocabulary"]["top_words"]["inflected"] == 4
    assert figures["vocabulary"]["wordpieces"]["share"] == 40
    assert "11 words of train have 10 roots" in cli(*arguments).stdout


def test_stats_without_a_network(cli, sample, monkeypatch):
    monkeypatch.setattr(statistics, "WORDPIECES_URL", f"http://127.0.0.1:{free_port()}/vocab.txt")
    result = cli("stats", sample, "--json")
    assert json.loads(result.stdout)["vocabulary"]["wordpieces"] is None
    assert "--wordpieces" in result.stderr


def test_show_aligns_annotations(cli, sample):
    row = json.loads(cli("show", "sample", "sample-70-1", "--json").stdout)
    lines = cli("show", "sample", "sample-70-1").stdout.split("\n")
    tokens, tags = (next(line for line in lines if line.startswith(n)) for n in ("passage", "pos"))
    column = tokens.index("[" + row["answer_tokens"][0])
    assert tags[column - 1 :].startswith(" " + row["passage_pos"][row["answer_token_start"]])
    assert "no row with the id 'nope'" in cli("show", "sample", "nope", status=1).stderr
