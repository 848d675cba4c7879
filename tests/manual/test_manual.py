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
from qgbench.store.prepared import PREPARED
from qgbench.text.language import LANGUAGES
from tests.helpers import QGBENCH, RELEASES, python, read_lines
from tests.manual.examples import (
    blocks,
    commands,
    help_examples,
    options_of,
    save_example,
    signature_fields,
)
from tests.manual.miniature import ROOT

pytestmark = pytest.mark.slow

PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]}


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
    if page == "idea.md":
        assert re.search(r"(?m)^Distance .*\d ± \d.*\n +p [=<] \d", reader.printed["compare"])
        assert "of which there are: T5 3, Distance 3" in reader.printed["compare"]
        assert not list(Path("runs/squad").glob("t5.cpu.features=none*"))  # it is the plain run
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


@pytest.fixture
def package(tmp_path):
    """A copy of the package, which commands that run in `tmp_path` import."""
    shutil.copytree(ROOT / "recipes", tmp_path / "recipes")
    return shutil.copytree(ROOT / "qgbench", tmp_path / "qgbench")


def insert(path, before, text):
    """Put `text` in front of the one place that matches the pattern `before`."""
    changed, places = re.subn(f"(?m)(?={before})", text, path.read_text())
    assert places == 1
    path.write_text(changed)


def test_a_format_in_one_file_is_read(package, tmp_path):
    (package / "io/formats/toml_rows.py").write_text(example("qgbench/io/formats/toml_rows.py"))
    insert(package / "io/formats/__init__.py", "^class ", "from . import toml_rows\n")
    insert(package / "io/formats/__init__.py", "^    parquet,", "    toml_rows,\n")
    (tmp_path / "ours.toml").write_text('rows = [{prediction = "Who fell?", gold = "Who sang?"}]')
    command = [*QGBENCH, "score", "ours.toml", "--metric=rouge-l", "--json"]
    printed = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert printed["protocols"]["row"]["rouge_l"] == pytest.approx(200 / 3)


def test_a_stored_version_in_one_function_migrates_old_files(package, tmp_path):
    module = package / "store/prepared.py"
    insert(module, "^PREPARED = ", example("qgbench/store/prepared.py"))
    insert(module, r"\]\n\)\n\Z", ", _name_the_licence")
    code = f"""
import json, pathlib
from qgbench.store.prepared import PREPARED
path = pathlib.Path({str(RELEASES[0] / "prepared/manifest.json")!r})
table = PREPARED.upgrade(path, json.loads(path.read_text()))
print(table["format_version"], table["licence"])
"""
    assert python(code, cwd=tmp_path).stdout == f"{PREPARED.version + 1} unknown\n"


def test_a_metric_in_one_file_appears_everywhere(package, tmp_path):
    (package / "metrics/copied.py").write_text(example("qgbench/metrics/copied.py"))
    insert(package / "metrics/registry.py", "^METRICS", "from qgbench.metrics import copied\n")
    insert(package / "metrics/registry.py", '^    "bleu":', '    "copied": copied.Copied,\n')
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


def test_the_languages_are_counted():
    count = len(LANGUAGES.keys() - {"other"})
    assert f"in {count} languages" in text("README.md")
    assert f"There are {count}:" in text("data-sets.md")


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"development.md"}))
def test_a_page_names_only_flags_that_exist(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", text(page))
    taken = {option for command in commands().values() for option in options_of(command)}
    assert set(re.findall(r"(?<![\w-])--[a-z][\w-]+", prose)) <= taken


def test_every_limit_is_stated():
    table = re.findall(
        r"(?m)^\| [^|]+ \| ([^|]*\d[^|]*) \|", text("limits.md").split("## Limits")[1]
    )
    stated = re.findall(r"\d[\d,]*\d", " ".join(table))
    assert sorted(stated) == sorted(
        f"{v:,}" for k, v in vars(limits).items() if k.startswith("MAX")
    )
