"""The real library, with tiny models that its own trainers make here."""

import hashlib
import json
import os
import subprocess

import pytest

from qgbench.data.store import Prepared
from tests.helpers import QGBENCH, assert_reversible, one_split_recipe, qa, write_lines

pytestmark = pytest.mark.slow

pytest.importorskip("stanza")

WORDS = "Ships left New York for Oslo .".split()
TAGS = "NNS VBD NNP NNP IN NNP .".split()
ENTITIES = "O O B-GPE E-GPE O S-GPE O".split()


def train_models(folder):
    from stanza.models import ner_tagger, tagger

    lines = [
        f"{n}\t{w}\t_\tX\t{t}\t_\t{n - 1}\tdep\t_\t_\n"
        for n, (w, t) in enumerate(zip(WORDS, TAGS, strict=True), 1)
    ]
    (folder / "pos.conllu").write_text(("".join(lines) + "\n") * 20)
    sentence = [{"text": word, "ner": tag} for word, tag in zip(WORDS, ENTITIES, strict=True)]
    (folder / "ner.json").write_text(json.dumps([sentence] * 20))
    small = "--no_pretrain --no_char --hidden_dim 32 --num_layers 1 --word_emb_dim 16 --dropout 0"
    small += " --word_dropout 0 --max_steps 80 --eval_interval 40 --shorthand en_toy --cpu"
    small += " --save_name toy.pt --optim adam --lr 0.02"
    for name, trainer, data in (("pos", tagger, "pos.conllu"), ("ner", ner_tagger, "ner.json")):
        files = [f"--{part}_file={folder / data}" for part in ("train", "eval")]
        trainer.main([*small.split(), *files, f"--save_dir={folder / 'en' / name}"])
    (folder / "en" / "tokenize").mkdir()
    (folder / "en" / "tokenize" / "toy.pt").touch()  # never read, since we bring the tokens

    models = {path.parent.name: path.read_bytes() for path in folder.glob("en/*/toy.pt")}
    english = {
        name: {"toy": {"md5": hashlib.md5(data).hexdigest()}} for name, data in models.items()
    }
    english["packages"] = {"default": dict.fromkeys(models, "toy")}
    (folder / "resources.json").write_text(json.dumps({"en": english}))


def prepare(folder, server):
    rows = [qa("Ships left New York for Oslo.", "Ships", "Ships left for Oslo? Didn't they?")]
    recipe = one_split_recipe(write_lines(folder / "rows.jsonl", rows))
    places = {"STANZA_RESOURCES_URL": server.url, "STANZA_MODEL_URL": server.url}
    environment = os.environ | places | {"STANZA_RESOURCES_DIR": str(folder), "HF_HUB_OFFLINE": "1"}
    command = [*QGBENCH, "prepare", recipe, "--tagger=stanza", f"--out={folder / 'out'}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_stanza_tags_our_tokens(tmp_path, server):
    train_models(tmp_path)
    done = prepare(tmp_path, server)
    assert done.returncode == 0, done.stderr
    data = Prepared(tmp_path / "out")
    (row,) = data.rows("test")
    assert_reversible(row)
    assert row["passage_pos"] == TAGS
    assert " ".join(row["passage_placeholders"]) == "<a> left GPE_1 for GPE_2 ."
    assert len(row["question_pos"]) == len(row["question_tokens"]) == 9
    assert "stanza" in data.manifest.versions


def test_missing_models_are_explained(tmp_path, server):
    done = prepare(tmp_path, server)
    assert (done.returncode, len(server.requests)) == (1, 1)
    assert "stanza.download('en')" in done.stderr
    assert "Traceback" not in done.stderr
