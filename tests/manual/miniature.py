"""The files, data and models that the manual's examples name, small enough to run in seconds."""

import hashlib
import json
import re
import shutil
import zipfile
from pathlib import Path

import torch
from transformers import BertConfig, BertForPreTraining

import qgbench
from qgbench.data import recipes, vectors
from qgbench.generation import meanings
from qgbench.metrics import answerability, bertscore, qa_consistency
from qgbench.training import baselines
from tests.models.helpers import save_encoder, save_tiny

ROOT = Path(__file__).parents[2]
RUNS = ["runs/squad/pointer-wt.cpu.seed1", "runs/squad/ass2s.cpu.seed1", "runs/gpu/ass2s"]
BRIEF = {"steps": 2, "evaluations": 1, "dev_rows": 8, "max_length": 6}
# Each system writes the gold questions, but for one word: its place, and what stands there.
SYSTEMS = {
    "predictions": (1, "then"),
    "baseline": (0, "Then"),
    "ours": (1, "now"),
    "ours-seed1": (1, "now"),
    "ours-seed2": (0, "Now"),
}


def serve_miniature_squad(server, folder):
    """The sample's articles in SQuAD's two files, and a recipe that downloads them."""
    articles = json.loads((ROOT / "recipes" / "sample.json").read_text())["data"]
    recipe = re.sub(
        r"(rows|fingerprint|sha256) = .*", "", (ROOT / "recipes/squad.toml").read_text()
    )
    recipe = re.sub(r"https://.*/", f"{server.url}/", recipe).replace("44]", "25]")
    (shutil.copytree(ROOT / "recipes", folder) / "squad.toml").write_text(recipe)
    Path("downloads/squad").mkdir(parents=True)
    for name, part in {"train-v1.1.json": articles[:35], "dev-v1.1.json": articles[35:37]}.items():
        server.files[f"/{name}"] = json.dumps({"data": part}).encode()
        Path("downloads/squad", name).write_bytes(server.files[f"/{name}"])
    shutil.copy("downloads/squad/dev-v1.1.json", "my.json")


def serve_miniature_glove(server):
    with zipfile.ZipFile("glove.zip", "w") as archive:
        archive.writestr("glove.txt", "the" + " 0.5" * 48)
    server.files["/glove.zip"] = Path("glove.zip").read_bytes()


def use_miniatures(patch, server, recipe_folder):
    """Put the miniature SQuAD and GloVe, and two-step runs, in place of the real ones."""
    preset = baselines.Baseline.preset

    def brief(self, name):
        if not self.trains:
            return preset(self, name) | {"max_length": 3}
        return preset(self, name) if self.file else preset(self, "smoke") | BRIEF

    checksum = hashlib.sha256(server.files["/glove.zip"]).hexdigest()
    patch.setattr(baselines.Baseline, "preset", brief)
    patch.setattr(recipes, "bundled", lambda _: recipe_folder)
    patch.setattr(vectors, "GLOVE", {f"{server.url}/glove.zip": checksum})


def reworded(questions, place, word):
    split = (question.split() for question in questions)
    return [" ".join([*words[:place], word, *words[place + 1 :]]) for words in split]


def tokenised(text):
    """Lower-case tokens. The sample is plain enough to split by a pattern."""
    return " ".join(re.findall(r"\d[\d,]*\d|'s|\w+(?:-\w+)*|\S", text.lower()))


def write_the_readers_files():
    train, test = (qgbench.load("squad", split) for split in ("train", "test"))
    table = train[["title", "paragraph", "question", "answer", "answer_start"]]
    table.to_csv("rows.csv", index=False)
    table = table.rename(columns={"paragraph": "text"})
    table.to_json("held-out.jsonl", orient="records", lines=True)
    table.to_csv("main.csv", index=False)
    table.assign(label=table.answer).to_csv("mine.csv", index=False)
    for name, change in SYSTEMS.items():
        system = test[["id"]].assign(prediction=reworded(test.question, *change))
        system.to_json(f"{name}.jsonl", orient="records", lines=True)
    out = reworded(test.question, *SYSTEMS["ours"])
    for name, lines in {"out": out, "tgt-test": test.question, "src-test": test.passage}.items():
        Path(f"{name}.txt").write_text("\n".join(map(tokenised, lines)))
    Path("page.txt").write_text(test.paragraph[0])
    Path("notes.md").write_text(test.paragraph[0])
    pairs = test[["answer"]].assign(id=test.id + "@0", context=test.paragraph, question=out)
    pairs.to_json("squad-pairs.jsonl", orient="records", lines=True)
    pairs[pairs.context == test.paragraph[0]].to_json("pairs.jsonl", orient="records", lines=True)
    rated = test.assign(reference=test.question[0], answer_consistency=test.index % 3)[1:10]
    rated = rated[["paragraph", "answer", "question", "reference", "answer_consistency"]]
    rated.to_csv("ratings.csv")
    rated.to_json("instances.json", orient="records")


def save_tiny_models():
    """A folder takes the place of the hub's model of that name."""
    torch.manual_seed(0)
    for name in ("facebook/bart-base", "my-qg-model", qa_consistency.GENERATIVE):
        save_tiny(Path(name))
    for name in (qa_consistency.EXTRACTIVE, answerability.READER, meanings.ENCODER):
        save_encoder(Path(name))
    save_encoder(Path(bertscore.MODEL), layers=17)
    shape = {"hidden_size": 64, "num_attention_heads": 1, "intermediate_size": 8}
    bert = BertConfig(vocab_size=28_996, num_hidden_layers=1, type_vocab_size=6, **shape)
    torch.save(BertForPreTraining(bert).state_dict(), "downloads/unilm1-base-cased.bin")
