import spacy
from spacy.tokens import Doc

from qgbench.annotate import spacy_tagger
from qgbench.annotate.spacy_models import find_model
from qgbench.annotate.tagger import Tokenized
from qgbench.annotate.taggers import SPACY_MODEL, load_tagger
from qgbench.scoring.data_sets import DataSet

TEXTS = ["Oslo", "Ships left New York for the Bank of England", "In May 1901, 40% of them sank."]


def share_equal_to_spacys_own(texts):
    nlp = spacy.load(find_model(SPACY_MODEL), enable=["tok2vec", "tagger", "ner"])
    texts = list(map(Tokenized.of, texts))
    docs = nlp.pipe(Doc(nlp.vocab, text.tokens, spacy_tagger.spaces(text)) for text in texts)
    theirs = [([t.tag_ for t in d], [(e.start, e.end, e.label_) for e in d.ents]) for d in docs]
    assert any(mentions for _, mentions in theirs)
    pairs = zip(load_tagger("spacy").tag(texts, entities=True), theirs, strict=True)
    return sum(ours == expected for ours, expected in pairs) / len(texts)


def test_the_tags_are_spacys_own(monkeypatch):
    monkeypatch.setattr(spacy_tagger, "_MAX_WORDS", 0)  # and survive a reload
    assert share_equal_to_spacys_own(TEXTS) == 1


def test_the_tags_are_spacys_own_on_squad(real):
    passages = DataSet("squad", [real / "squad"]).gold("dev").passages
    # Sums in another order may settle a near tie the other way.
    assert share_equal_to_spacys_own(list(dict.fromkeys(passages))[::3]) >= 0.999
