"""The commands and code of the docs and of --help, run as they are written, on miniatures."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import qgbench
from qgbench.base import limits
from tests.helpers import QGBENCH, read_lines
from tests.manual.examples import blocks, commands, help_examples, save_example, signature_fields
from tests.manual.miniature import ROOT

pytestmark = pytest.mark.slow

PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}


def text(page):
    return PAGES[page].read_text()


@pytest.mark.parametrize(
    "page", sorted(p for p in PAGES if blocks(text(p)) and p != "architecture.md")
)
def test_a_page_runs(page, reader):
    """The architecture page's examples have tests of their own, below."""
    assert text(page).count("```") == 2 * len(blocks(text(page))), "a block has no language"
    for language, code in blocks(text(page)):
        reader.follow(language, code)
    if "table.tex" in text(page):
        assert re.search(r"(?s)begin\{tabular\}.*Pointer\+WT.*Rule", Path("table.tex").read_text())


@pytest.mark.parametrize("command", commands())
def test_every_help_has_examples_that_run(command, reader, cli):
    examples = help_examples(cli(*command.split()[1:], "--help").stdout)
    assert command in examples
    reader.shell(examples)


def test_the_example_signature_has_todays_fields(reader):
    (shown,) = re.findall(r"(?m)^data:squad\|.*", "\n".join(map(text, PAGES)))
    signature = qgbench.score("predictions.jsonl").protocols["row"].signature
    assert signature_fields(shown) == signature_fields(str(signature))


def example(name):
    (code,) = [
        code for _, code in blocks(text("architecture.md")) if code.startswith(f"# {name}\n")
    ]
    return code


def test_the_example_data_set(reader, cli):
    Path("tales.toml").write_text(example("recipes/tales.toml"))
    shutil.copy("rows.csv", "tales.csv")
    assert "Prepared 'tales'" in cli("prepare", "tales.toml", "--source", "tales.csv").stdout


def test_a_metric_in_one_file_appears_everywhere(tmp_path):
    package = shutil.copytree(ROOT / "qgbench", tmp_path / "qgbench")
    (package / "metrics/copied.py").write_text(example("qgbench/metrics/copied.py"))
    registry = package / "metrics/registry.py"
    added = 'from qgbench.metrics.copied import Copied\nMETRICS = {\n    "copied": Copied,'
    registry.write_text(re.sub(r"(?m)^METRICS: .* = \{$", added, registry.read_text()))
    files = {"ours": "rain fell ?\nwho ?", "gold": "what fell ?\nwho ?", "src": "rain fell\nno"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run(command):
        words = [*command.split(), "--references=gold", "--sources=src", "--metric=copied"]
        return subprocess.check_output([*QGBENCH, *words], cwd=tmp_path, text=True)

    table = run("score ours --intervals --by=question-type --per-row=rows.csv")
    assert re.search(r"copied from the passage +50.00 \[0.00, 100.00\]", table)
    assert re.search(r"(?m)^what +1 +100.00", table)
    assert pd.read_csv(tmp_path / "rows.csv")["copied"].tolist() == [100, 0]
    assert json.loads(run("score ours --json"))["protocols"]["sentence-last"]["copied"] == 50
    _, ours = json.loads(run("compare gold ours --json --html=page.html"))["systems"]
    assert 0 < ours["p_values"]["row"]["copied"] <= 1
    assert "copied from the passage" in run("compare gold ours")
    assert "copied from the passage" in (tmp_path / "page.html").read_text()


def test_the_example_model_learns(reader):
    for _, code in blocks(text("models.md")):
        if code.startswith("# bag."):
            save_example(code)
    reader.shell("qgbench run-baseline bag.toml --set steps=100 --out bag")
    first, *_, last = (line["loss"] for line in read_lines(Path("bag/log.jsonl")))
    assert last < first / 2


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text(page)):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_limit_is_stated():
    table = re.findall(
        r"(?m)^\| [^|]+ \| ([^|]*\d[^|]*) \|", text("faults.md").split("## Limits")[1]
    )
    stated = re.findall(r"\d[\d,]*\d", " ".join(table))
    assert sorted(stated) == sorted(
        f"{v:,}" for k, v in vars(limits).items() if k.startswith("MAX")
    )
