import json
import re

import pytest
import torch
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    BertConfig,
)

import qgbench
from qgbench import QGBenchError
from qgbench.decoding.search import beam_search
from tests.helpers import own_row, read_lines
from tests.models.helpers import batch_of, save_tiny, stepwise

pytestmark = pytest.mark.slow

T5 = "google-t5/t5-small"


@torch.no_grad()
def test_t5_small_agrees_with_transformers(make):
    system, tokenizer = make("t5", weights=T5), AutoTokenizer.from_pretrained(T5)
    assert system.model.initialize()[2:] == (["the embedding of <hl>"], [])
    tokenizer.add_tokens(["<hl>"])
    rows = [own_row("Art is art, they say.", "art"), own_row("It fell in the 1990s.", "1990")]
    texts = ["Art is <hl> art <hl> , they say.", "It fell in the <hl> 1990 <hl> s."]
    expected = tokenizer([f"generate question: {text}" for text in texts], padding=True)
    batch, theirs = batch_of(system, rows), AutoModelForSeq2SeqLM.from_pretrained(T5)
    assert batch["source"].tolist() == expected.input_ids
    inputs = {"input_ids": batch["source"], "attention_mask": batch["real_source"]}
    loss = theirs(**inputs, labels=batch["target"]).loss
    torch.testing.assert_close(-system.model(batch).log_p.mean(), loss)

    codec = system.codec
    options = {"max_length": 9, "length_penalty": 0, "end": codec.end, "banned": codec.banned}
    found = beam_search(system.model, batch, beam=1, **options)
    greedy = theirs.generate(
        **inputs, max_new_tokens=8, min_new_tokens=1, suppress_tokens=codec.banned
    )
    assert [h.ids for (h,) in found] == [[i for i in ids if i > 1] for ids in greedy.tolist()]


@pytest.mark.parametrize("kind", ["t5", "mt5", "bart", "mbart"])
@torch.no_grad()
def test_hypotheses_that_share_a_source_get_transformers_probabilities(make, rows, tmp_path, kind):
    torch.manual_seed(0)
    system = make("t5", weights=save_tiny(tmp_path, kind), max_source=300)
    system.model.initialize()
    theirs = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    some = [rows[0], own_row("It fell in the 1990s.", "1990")]
    options = {"max_length": 6, "length_penalty": 1, "end": system.codec.end, "banned": ()}
    found = beam_search(system.model, batch_of(system, some), beam=3, wanted=3, **options)
    opens = system.model.opens.tolist()
    for row, hypotheses in zip(some, found, strict=True):
        assert len(hypotheses) >= 3
        for ids, log_probability in hypotheses:
            previous = torch.tensor([opens + ids])
            logits = theirs(batch_of(system, [row])["source"], decoder_input_ids=previous).logits
            log_p = logits[0, len(opens) - 1 :].log_softmax(-1)
            expected = log_p[range(len(log_p)), [*ids, system.codec.end]].sum()
            assert log_probability == pytest.approx(expected.item(), abs=1e-3)


@pytest.mark.parametrize("kind", ["bart", "untied"])
@pytest.mark.parametrize("highlight", [True, False])
@torch.no_grad()
def test_other_architectures(make, rows, tmp_path, kind, highlight):
    system = make("t5", weights=save_tiny(tmp_path, kind, highlight), max_source=300, max_target=99)
    assert bool(system.model.initialize().missing) != highlight
    batch = batch_of(system, rows[:3])
    real = batch["real_target"].bool()
    stepped = stepwise(system.model, batch).gather(-1, batch["target"][..., None])[real][:, 0]
    torch.testing.assert_close(stepped, system.model(batch).log_p, atol=1e-4, rtol=0)
    target = system.codec.encode(rows[0])["target"]
    assert system.codec.decode(rows[0], target[:-1]) == rows[0]["question"]
    if highlight:
        tokenizer = AutoTokenizer.from_pretrained(tmp_path)
        labels = tokenizer(text_target=rows[0]["question"], return_tensors="pt").input_ids
        alone = batch_of(system, rows[:1])["source"]
        assert (alone[0, 0], alone[0, -1]) == (0, 2)
        logits = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)(alone, labels=labels).logits
        expected = logits.log_softmax(-1).gather(-1, labels[..., None])[0, 1:, 0]
        torch.testing.assert_close(stepped[: len(target)], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["bart", "untied"])
def test_a_checkpoint_is_evaluated_without_training(sample, tmp_path, kind):
    def run(weights):
        settings = {"weights": weights, "steps": 0, "max_length": 5, "dev_rows": 8}
        options = {"data": sample, "preset": "smoke", "out": tmp_path / "run"}
        return qgbench.run_baseline("t5", settings=settings, **options)

    with pytest.raises(QGBenchError, match="plain lacks the embedding of <hl>"):
        run(save_tiny(tmp_path / "plain", kind, highlight=False))
    folder = run(save_tiny(tmp_path / "asker", kind)).folder
    record = json.loads((folder / "run.json").read_text())
    assert (record["initial_weights"], record["trained"]) == ("asker", {"step": 0, "examples": 0})
    assert len(read_lines(folder / "predictions.jsonl")) == 48


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decoder_ffn_dim": 8}, r"fc\d.\w+ is \[.*4096\], not"),
        ({"encoder_layers": 2}, r"encoder.layers.1.\S+ is missing"),
        ({"vocab_size": 259}, "260 pieces for 259 embeddings"),
        ({"max_position_embeddings": 64}, "has 64 positions"),
    ],
)
def test_a_wrong_shape_is_refused(make, tmp_path, change, message):
    with pytest.raises(QGBenchError, match=message):
        make("t5", weights=save_tiny(tmp_path, **change)).model.initialize()


@pytest.mark.parametrize("mark", ["<hl>", "*"])
def test_a_long_answer_keeps_both_marks(make, mark):
    codec, answer = make("t5", highlight=mark, max_source=24).codec, "wool and " * 30 + "salt"
    source = codec.encode(own_row(f"They sell {answer} here.", answer))["source"]
    assert (len(source), source.count(codec.highlight)) == (24, 2)


def test_left_over_weights_are_reported(make, tmp_path):
    loaded = make("t5", weights=save_tiny(tmp_path, decoder_layers=1)).model.initialize()
    assert "model.decoder.layers.1.fc1.weight" in loaded.left_over


def test_an_encoder_alone_is_refused(make, tmp_path):
    BertConfig().save_pretrained(tmp_path)
    with pytest.raises(QGBenchError, match="'bert' model, not an encoder-decoder"):
        make("t5", weights=str(tmp_path))


@pytest.mark.parametrize("kind", ["random", "bart"])
def test_a_masked_answer_is_given_apart(make, tmp_path, kind):
    weights = kind if kind == "random" else save_tiny(tmp_path)
    row = {"passage": "It fell in 1453, in May.", "passage_start": 5, "question": "When?"}
    row |= {"answer": "1453", "answer_start": 16}

    def read(**settings):
        codec = make("t5", weights=weights, mask_answer=True, prefix="ask:", **settings).codec
        source = codec.encode(row)["source"]
        assert codec.tables["mask"] in codec.banned and len(source) <= codec.settings.max_source
        return "".join(codec.tokenizer.decode(source, skip_special_tokens=False).split())

    assert "ask:<hl>1453<hl>Itfellin<a>,inMay.</s>" in read()
    row |= {"passage": "x " * 50 + "y " * 50 + "z " * 50, "answer": "y " * 50, "answer_start": 105}
    assert re.search("<hl>y+<hl>x+<a>z+</s>", read(max_source=32))
