"""The commands and code of the docs and of --help, run as they are written, on miniatures."""

import hashlib
import importlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
import torch
from transformers import BertConfig, BertForPreTraining

import qgbench
from qgbench.base import limits
from qgbench.cli.main import main
from qgbench.data import recipes, vectors
from qgbench.metrics import answerability, bertscore, qa_consistency
from qgbench.training import baselines
from tests.helpers import QGBENCH, Server, missing, read_lines
from tests.models.helpers import save_encoder, save_tiny

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
RUNS = ["runs/squad/pointer-wt.cpu.seed1", "runs/squad/ass2s.cpu.seed1", "runs/gpu/ass2s"]
BRIEF = {"steps": 2, "evaluations": 1, "dev_rows": 8, "max_length": 6}


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGES[page].read_text())


def serve_miniature_squad(server, patch, folder):
    """The sample's articles in SQuAD's two files, and a recipe that downloads them."""
    articles = json.loads((ROOT / "recipes" / "sample.json").read_text())["data"]
    recipe = re.sub(
        r"(rows|fingerprint|sha256) = .*", "", (ROOT / "recipes/squad.toml").read_text()
    )
    recipe = re.sub(r"https://.*/", f"{server.url}/", recipe).replace("44]", "25]")
    (shutil.copytree(ROOT / "recipes", folder) / "squad.toml").write_text(recipe)
    patch.setattr(recipes, "bundled", lambda _: folder)
    Path("downloads/squad").mkdir(parents=True)
    for name, part in {"train-v1.1.json": articles[:35], "dev-v1.1.json": articles[35:37]}.items():
        server.files[f"/{name}"] = json.dumps({"data": part}).encode()
        Path("downloads/squad", name).write_bytes(server.files[f"/{name}"])
    shutil.copy("downloads/squad/dev-v1.1.json", "my.json")


def serve_miniature_glove(server, patch):
    with zipfile.ZipFile("glove.zip", "w") as archive:
        archive.writestr("glove.txt", "the" + " 0.5" * 48)
    server.files["/glove.zip"] = Path("glove.zip").read_bytes()
    checksum = hashlib.sha256(server.files["/glove.zip"]).hexdigest()
    patch.setattr(vectors, "GLOVE", {f"{server.url}/glove.zip": checksum})


def write_the_readers_files():
    train, test = (qgbench.load("squad", split) for split in ("train", "test"))
    table = train[["title", "paragraph", "question", "answer", "answer_start"]]
    table.to_csv("rows.csv", index=False)
    table = table.rename(columns={"paragraph": "text"})
    table.to_json("held-out.jsonl", orient="records", lines=True)
    table.to_csv("main.csv", index=False)
    table.assign(label=table.answer).to_csv("mine.csv", index=False)
    for name in ("predictions", "baseline", "ours"):
        test[["id", "question"]].to_json(f"{name}.jsonl", orient="records", lines=True)
    for name, column in {"out": "answer", "tgt-test": "question", "src-test": "passage"}.items():
        Path(f"{name}.txt").write_text("\n".join(test[column]))
    Path("page.txt").write_text(test["paragraph"][0])
    Path("notes.md").write_text(test["paragraph"][0])
    for seed in (1, 2):
        shutil.copy("ours.jsonl", f"ours-seed{seed}.jsonl")
    rated = test.assign(reference=test.question[0], answer_consistency=test.index % 3)[:9]
    rated = rated[["paragraph", "answer", "question", "reference", "answer_consistency"]]
    rated.to_csv("ratings.csv"), rated.to_json("instances.json", orient="records")
    # A folder takes the place of the hub's model of that name.
    for name in ("facebook/bart-base", "my-qg-model", qa_consistency.GENERATIVE):
        save_tiny(Path(name))
    for name in (qa_consistency.EXTRACTIVE, answerability.READER):
        save_encoder(Path(name))
    save_encoder(Path(bertscore.MODEL), layers=17)
    shape = {"hidden_size": 64, "num_attention_heads": 1, "intermediate_size": 8}
    bert = BertConfig(vocab_size=28_996, num_hidden_layers=1, type_vocab_size=6, **shape)
    torch.save(BertForPreTraining(bert).state_dict(), "downloads/unilm1-base-cased.bin")


@pytest.fixture(scope="module")
def template(tmp_path_factory, private_home):
    """A reader's folder, with the files that the examples name, and its own cache."""
    folder, preset = tmp_path_factory.mktemp("reader"), baselines.Baseline.preset
    with pytest.MonkeyPatch.context() as patch, Server() as server:
        patch.chdir(folder)
        patch.setenv("QGBENCH_HOME", str(folder / "home"))
        (folder / "home").mkdir()
        for name in ("models", "meteor"):
            (folder / "home" / name).symlink_to(private_home / name)

        def brief(self, name):
            if not self.trains:
                return preset(self, name) | {"max_length": 3}
            return preset(self, name) if self.file else preset(self, "smoke") | BRIEF

        patch.setattr(baselines.Baseline, "preset", brief)
        serve_miniature_squad(server, patch, folder / "recipes")
        serve_miniature_glove(server, patch)
        qgbench.prepare("sample"), qgbench.prepare("squad")
        write_the_readers_files()
        for run in RUNS:
            qgbench.run_baseline(Path(run).name.split(".")[0], preset="cpu", out=run)
        main(["leaderboard", "add", RUNS[0]], standalone_mode=False)
        yield folder


@pytest.fixture
def shell(template, tmp_path, monkeypatch, cli):
    here = shutil.copytree(template, tmp_path / "here", symlinks=True)
    monkeypatch.chdir(here)
    monkeypatch.setenv("QGBENCH_HOME", str(here / "home"))
    monkeypatch.syspath_prepend(here)

    def fill_in_sheets():
        if not Path("sheet.csv").exists():
            cli("study", "export", "ours.jsonl", "baseline.jsonl", "--out=sheet.csv", "--size=9")
        for number in (1, 2, 3):
            pd.read_csv("sheet.csv", dtype=str).fillna("A").to_csv(
                f"rater-{number}.csv", index=False
            )

    def run(script):
        for line in script.replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] != ["qgbench"]:
                assert_exists(words)
                continue
            if words[1:3] == ["run-baseline", "server"]:  # tests/decoding has servers for it
                main.commands["run-baseline"].make_context("run-baseline", words[2:])
                continue
            if words[1:3] == ["study", "report"]:
                fill_in_sheets()
            if words[-2:-1] == [">"]:
                Path(words[-1]).write_text(cli(*words[1:-2]).stdout)
            else:
                assert cli(*words[1:]).output.strip(), f"{line} said nothing"
            for option, value in pairwise(words):
                if option in ("--out", "--html", "--per-row", ">"):
                    assert Path(value).stat().st_size, f"{line} left {value} empty"

    return run


def save_example(code):
    """Under the name in its first line. An entry point there is installed too."""
    Path(re.match(r"# ([\w.-]+)", code)[1]).write_text(code)
    if declared := re.search(r'entry-points."(.*)"\]  (\w+) = "(.*)"', code):
        (folder := Path("bag-1.dist-info")).mkdir()
        (folder / "METADATA").write_text("Name: bag\nVersion: 1\n")
        (folder / "entry_points.txt").write_text("[{}]\n{} = {}".format(*declared.groups()))
        importlib.invalidate_caches()


def assert_exists(words):
    """Installs, benchmarks and long runs aren't repeated here, but what they name must exist."""
    if words[0] == "make":
        assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
    elif words[0] == "torchrun":
        name, *arguments = words[words.index("qgbench") + 1 :]
        main.commands[name].make_context(name, arguments)
    elif "pip" not in " ".join(words):
        script = (ROOT / words[words[0] == "python"]).read_text()
        assert all(f'"{word}"' in script for word in words if word.startswith("--")), words


def keys_of(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield (*path, key)
        yield from keys_of(inner, (*path, key))


def assert_preloads(script):
    """In a real shell, since it sets the environment of whatever runs next."""
    if not shutil.which("gcc"):
        missing("needs gcc")
    check = (
        "import ctypes, torch; assert (torch.ones(99, 99) @ torch.ones(99, 99) == 99).all(); "
        "assert 'any.so' in open('/proc/self/maps').read(); "
        "assert ctypes.CDLL(None).mkl_serv_intel_cpu_true() == 1"
    )
    subprocess.run(["bash", "-ec", script + shlex.join([sys.executable, "-c", check])], check=True)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p) and p != "architecture.md"])
def test_a_page_runs(page, shell, cli):
    """The architecture page's examples have tests of their own, below."""
    assert PAGES[page].read_text().count("```") == 2 * len(blocks(page)), "a block has no language"
    if page == "baselines.md":  # which trains this one with other settings
        shutil.rmtree(RUNS[1])
    for language, code in blocks(page):
        if "LD_PRELOAD" in code:
            assert_preloads(code)
        elif language == "sh":
            shell(code)
        elif code.startswith(("# bag.", "# my-flan.toml")):
            save_example(code)
        elif language == "python":
            exec(code, {})
        elif language == "json":
            printed = json.loads(cli("score", "predictions.jsonl", "--json").stdout)
            assert set(keys_of(json.loads(code))) <= set(keys_of(printed))
        elif code.startswith("data:squad|"):
            signature = qgbench.score("predictions.jsonl").protocols["row"].signature
            assert re.findall(r"([\w-]+):", code) == re.findall(r"([\w-]+):", signature)
        elif code.startswith("# mine.toml"):
            Path("mine.toml").write_text(code)
            cli("prepare", "mine.toml")
        else:
            pytest.fail(f"{page} has a block that nothing runs: {code}")
    if page == "getting-started.md":
        assert re.search(r"(?s)begin\{tabular\}.*Pointer\+WT.*Rule", Path("table.tex").read_text())


def help_pages(command=main, words=()):
    yield " ".join(words)
    for name, inner in getattr(command, "commands", {}).items():
        yield from help_pages(inner, (*words, name))


@pytest.mark.parametrize("command", list(help_pages()))
def test_every_help_has_examples_that_run(command, shell, cli):
    printed = cli(*command.split(), "--help").stdout
    examples = re.search(r"(?s)Examples?:\n(.*?)\n\n", printed).group(1)
    assert f"qgbench {command}" in examples
    if command == "run-baseline":
        shutil.rmtree(RUNS[1])
    shell(examples)


def example(name):
    (code,) = [code for _, code in blocks("architecture.md") if code.startswith(f"# {name}\n")]
    return code


def test_the_example_data_set(shell, cli):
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


def test_the_example_model_learns(shell):
    for _, code in blocks("models.md"):
        if code.startswith("# bag."):
            save_example(code)
    shell("qgbench run-baseline bag.toml --set steps=100 --out bag")
    first, *_, last = (line["loss"] for line in read_lines(Path("bag/log.jsonl")))
    assert last < first / 2


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_limit_is_stated():
    table = re.findall(
        r"(?m)^\| [^|]+ \| ([^|]*\d[^|]*) \|", PAGES["faults.md"].read_text().split("## Limits")[1]
    )
    stated = re.findall(r"\d[\d,]*\d", " ".join(table))
    assert sorted(stated) == sorted(
        f"{v:,}" for k, v in vars(limits).items() if k.startswith("MAX")
    )
