"""Whole data sets are prepared, and every annotation of every row gives back its tokens."""

from functools import partial

import pytest

import qgbench
from qgbench.annotate.taggers import load_tagger
from qgbench.data import shards
from qgbench.data.store import Prepared
from tests.helpers import check_every_row

# In this process, where spaCy is loaded already. test_prepare.py tests the workers.
prepare = partial(qgbench.prepare, workers=1)


class RememberingTagger:
    """spaCy's tags, worked out once for each text, since these data sets share most of theirs."""

    def __init__(self):
        self.known = {}

    def tag(self, texts, entities):
        keys = [(text.text, text.spans[0], len(text.spans), entities) for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self.known}
        if new:
            tags = load_tagger("spacy").tag(list(new.values()), entities)
            self.known.update(zip(new, tags, strict=True))
        return [self.known[key] for key in keys]


@pytest.fixture(scope="module", autouse=True)
def tagged_once():
    tagger = RememberingTagger()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "load_tagger", lambda name: tagger)
        yield


def test_squad(real, tmp_path):
    squad = prepare("squad", source=real / "squad", out=tmp_path)
    assert check_every_row(squad) == {"train": 75_722, "dev": 10_570, "test": 11_877}
    assert all(split.standard for split in Prepared(squad).splits.values())


def test_squad_zhou(real, tmp_path):
    # Its train split is `squad`'s train and test, which are checked above.
    recipe = tmp_path / "zhou.toml"
    recipe.write_text('extends = "squad-zhou"\n[splits.train]\nsource = "train"\narticles = [0, 1]')
    folder = prepare(recipe, source=[real / "squad", real / "zhou"], out=tmp_path / "out")
    assert list(check_every_row(folder).values())[1:] == [8965, 8964]
    for split in ("dev", "test"):
        assert Prepared(folder).splits[split].standard
        lines = real / "zhou" / f"dev.txt.shuffle.{split}.target.txt"
        references = qgbench.load(folder, split)["reference"].tolist()
        assert references == [line.strip() for line in lines.read_text().split("\n")[:-1]]
    scores = qgbench.score(lines, data=folder, metrics="bleu", allow="gold")
    assert (scores.split, scores.protocols["row"].bleu4) == ("test", 100)


@pytest.mark.parametrize("answer_match", ["exact", "fuzzy"])
def test_marco(real, tmp_path, answer_match):
    source = real / "marco" / "v1.1"
    rows = check_every_row(prepare("marco", source=source, out=tmp_path, answer_match=answer_match))
    dropped = {name: sum(s.dropped.values()) for name, s in Prepared(tmp_path).splits.items()}
    assert rows["train"] + dropped["train"] == 1365
    assert rows["dev"] + dropped["dev"] + rows["test"] + dropped["test"] == 2047
    assert rows["train"] >= {"exact": 1019, "fuzzy": 1200}[answer_match]


def test_squad_2_as_a_users_own_file(real, tmp_path):
    folder = prepare(real / "squad-v2" / "dev-v2.0.json.gz", out=tmp_path)
    assert sum(check_every_row(folder).values()) == 11_873 - 5945
    assert sum(s.dropped.get("unanswerable", 0) for s in Prepared(folder).splits.values()) == 5945
