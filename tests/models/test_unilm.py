import json
import os

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.utils.flop_counter import FlopCounterMode
from transformers import BertConfig, BertForMaskedLM, BertForPreTraining, BertTokenizer

from benchmarks.uncached import Uncached
from qgbench import QGBenchError
from qgbench.annotate.transform import TAG_OF_TYPE
from qgbench.base import cpu
from qgbench.decoding.search import beam_search
from qgbench.models.unilm import weights as bert_weights
from tests.helpers import own_row
from tests.models.helpers import batch_of

BERT = "google-bert/bert-base-cased"
BOTH = pytest.mark.parametrize("name", ["unilm", "unilm-wt"])


@pytest.mark.slow
@torch.no_grad()
def test_a_full_mask_gives_berts_states_and_predictions(make, rows):
    system, theirs = make("unilm", weights=BERT), BertForMaskedLM.from_pretrained(BERT)
    loaded = system.model.initialize()
    assert (loaded.label, len(loaded.version), loaded.missing) == (BERT, 40, [])
    assert {key.split(".")[1] for key in loaded.left_over} == {"pooler", "seq_relationship"}
    ids = batch_of(system, rows[:9:4])["source"]
    real, positions = ids != 0, torch.arange(ids.size(1))
    segments = (positions > 8).long().expand_as(ids)
    expected = theirs(ids, real, segments, output_hidden_states=True)
    bert = system.model.bert
    h = bert(ids, positions, segments, bert.under(real[:, None]))
    torch.testing.assert_close(h[real], expected.hidden_states[-1][real], atol=1e-4, rtol=0)
    log_p = system.model.distribution({}, h[real])
    torch.testing.assert_close(log_p, expected.logits[real].log_softmax(-1), atol=1e-3, rtol=0)


@BOTH
@pytest.mark.parametrize("masking", ["in-place", "beside"])
def test_no_position_sees_a_later_one(make, name, rows, masking):
    system = make(name, masking=masking, mask_rate=0.6)
    batch, seen = batch_of(system, rows[:1]), []
    system.model.train().bert.register_forward_hook(lambda _, given, h: seen.append((given, h[0])))
    for step in range(batch["question"].size(1)):
        changed = batch["question"].clone()
        changed[:, step:] = 7
        for question in (batch["question"], changed):
            torch.manual_seed(0)
            system.model(batch | {"question": question})
        ((ids, positions, *_), before), ((other_ids, *_), after) = seen[-2:]
        edited = (ids != other_ids)[0]
        moved = (before != after).any(-1)
        first = positions[0, edited].min() if edited.any() else torch.inf
        assert moved.tolist() == (edited | (positions[0] > first)).tolist()
    assert any((given[0] == 7).any() for given, _ in seen)


def test_targets_are_masked_at_the_papers_rate(make, rows):
    system = make("unilm", masking="in-place", mask_rate=0.8)
    batch, seen = batch_of(system, rows), []
    system.model.train().bert.register_forward_hook(lambda _, given, __: seen.append(given[0]))
    predicted = len(system.model(batch).log_p)
    masked = seen[0][:, batch["source"].size(1) :] == system.codec.mask
    assert (
        predicted
        == int(masked.sum())
        == pytest.approx(0.8 * int(batch["target"].count_nonzero()), 0.03)
    )
    assert 0.7 < masked[batch["target"] == system.codec.end].float().mean() < 0.9


def test_training_attends_as_torch_does(make):
    bert = make("unilm", dropout=0.0).model.bert
    q, k, v = torch.randn(3, 2, 4, 6, 8)
    allowed = (torch.rand(2, 6, 6) < 0.5) | torch.eye(6, dtype=torch.bool)
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, allowed[:, None])
    torch.testing.assert_close(bert.train().under(allowed)(0, q, k, v), expected)


def hypotheses(model, system, rows):
    codec, batch = system.codec, batch_of(system, rows[::97])
    options = {"beam": 3, "max_length": 8, "length_penalty": 1, "banned": codec.banned}
    return [h for row in beam_search(model, batch, end=codec.end, **options) for h in row]


def assert_same_hypotheses(found, expected):
    assert [h.ids for h in found] == [h.ids for h in expected] != []
    assert [h[1] for h in found] == pytest.approx([h[1] for h in expected], abs=1e-4)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@pytest.mark.parametrize("name", ["unilm", "unilm-wt", "pointer", "ass2s"])
def test_onednn_finds_the_same_hypotheses(make, name, rows, monkeypatch):
    system = make(name)
    monkeypatch.setattr(cpu, "onednn_is_faster", lambda: True)
    by_onednn = hypotheses(system.model, system, rows)
    monkeypatch.setattr(cpu, "onednn_is_faster", lambda: False)
    assert_same_hypotheses(by_onednn, hypotheses(system.model, system, rows))


@BOTH
def test_cached_decoding_equals_uncached(make, name, rows):
    system = make(name)
    cached = hypotheses(system.model, system, rows)
    assert_same_hypotheses(cached, hypotheses(Uncached(system.model), system, rows))


def test_wt_never_scores_the_whole_vocabulary(make, rows):
    def products(words):
        system = make("unilm-wt", on=[*rows, words], output_words=20)
        batch = batch_of(system, rows[:1])
        with FlopCounterMode(display=False) as counter:
            system.model(batch)
            system.model.step(*system.model.start(batch), batch["target"][:, :1])
        return len(system.codec.words), counter.get_total_flops()

    many = own_row(" ".join(chr(0x4E00 + n) for n in range(300)), chr(0x4E00))
    (small, work), (large, same) = products(rows[0]), products(many)
    assert large > small + 500
    assert work == same


@pytest.mark.slow
def test_types_have_ids_of_their_own(make):
    system = make("unilm-wt", weights=BERT, layers=1)
    codec, row = system.codec, own_row("She founded Acme.", "She", "Who is sloganeering?")
    assert codec.type_ids.keys() == TAG_OF_TYPE.keys()
    assert min(codec.type_ids.values()) == 28996
    encoded = codec.encode(row)
    assert encoded["source"][1:4] == [1153, 1276, codec.type_ids["##ed"]]  # She found ##ed
    assert encoded["copies"][0] == encoded["copies"][-2] == 0  # only the passage is copied
    loaded = system.model.initialize()
    assert loaded.label == f"{BERT}, first 1 of 12 layers"
    assert loaded.missing == ["f1.weight", "f1.bias"]
    assert "bert.encoder.layer.11.output.dense.bias" in loaded.left_over
    assert len(system.model.embedding.weight[28996:].unique(dim=0)) == 9


@BOTH
@pytest.mark.parametrize("answer", ["Oslo", "in " * 40 + "Oslo"])
def test_marks_enclose_the_answer_and_are_never_written(make, name, answer):
    codec = make(name, mark_answer=True, max_source=24).codec
    passage = f"{'It is old and ' * 9}it lies {answer} {'by the sea ' * 9}."
    encoded = codec.encode(own_row(passage, answer, "Where is it?"))
    source, (opening, closing) = encoded["source"], codec.marks
    repeated = source[source.index(codec.separator) + 1 : -1]
    assert len(source) == 24
    assert source[source.index(opening) + 1 :][: len(repeated)] == repeated
    if answer == "Oslo":
        assert source[source.index(opening) + 1 : source.index(closing)] == repeated
    if codec.types:
        assert encoded["copies"][source.index(opening)] == 0
    else:
        assert {opening, closing} <= set(codec.banned)


def test_weights_without_spare_pieces_cannot_mark_the_answer(make, checkpoint):
    with pytest.raises(QGBenchError, match=r"lacks the pieces .* mark_answer=false"):
        make("unilm", weights=str(checkpoint[0]), mark_answer=True)


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """A small model with UniLM's six segment types, saved as Hugging Face saves it."""
    folder = tmp_path / "small"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnopqrstuvwxyz.?,"]
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = BertConfig(
        vocab_size=len(pieces),
        intermediate_size=32,
        type_vocab_size=6,
        layer_norm_eps=1e-5,
        **sizes,
    )
    model = BertForPreTraining(config).eval()
    model.save_pretrained(folder)
    BertTokenizer({piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder)
    monkeypatch.setattr(bert_weights, "VOCABULARY_OF_A_FILE", str(folder))
    return folder, model


def as_microsoft_saves_it(model, path):
    def old(key):
        return key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    tensors = {old(key): value for key, value in model.state_dict().items()}
    torch.save(tensors, path, _use_new_zipfile_serialization=False)
    return path


@pytest.mark.parametrize("layout", ["file", "download", "folder"])
@torch.no_grad()
def test_microsofts_layout(make, rows, checkpoint, layout, server, empty_home, monkeypatch):
    folder, theirs = checkpoint
    weights = file = as_microsoft_saves_it(theirs, folder / "pytorch_model.bin")
    if layout == "download":
        server.files["/unilm.bin"], weights = file.read_bytes(), "unilm1-base-cased"
        monkeypatch.setattr(bert_weights, "UNILM_URL", f"{server.url}/unilm.bin")
    elif layout == "folder":
        config, weights = json.loads((folder / "config.json").read_text()), folder
        config |= {"model_type": "unilm", "layer_norm_epsilon": 1e-5, "layer_norm_eps": 1.0}
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "model.safetensors").unlink()
    system = make("unilm", weights=str(weights))
    loaded = system.model.initialize()
    assert (loaded.missing, len(loaded.version)) == ([], 64)
    assert "cls.seq_relationship.weight" in loaded.left_over

    batch = batch_of(system, rows[:1])
    source, question = batch["source"], batch["question"]
    places, steps = torch.arange(source.size(1) + question.size(1)), torch.arange(question.size(1))
    in_target = places >= source.size(1)
    allowed = ~in_target | (places[:, None] >= places)
    ids = torch.cat([source, question], 1)
    expected = theirs.bert(ids, allowed[None, None], 4 + in_target[None].long()).last_hidden_state
    found = system.model.states(source, question, steps, steps[:, None] >= steps)
    torch.testing.assert_close(found, expected)


def test_the_paper_preset_never_falls_back(cli, sample, server, tmp_path, monkeypatch):
    monkeypatch.setattr(bert_weights, "UNILM_URL", f"{server.url}/gone.bin")
    options = [f"--data={sample}", "--preset=paper", f"--out={tmp_path / 'run'}"]
    said = cli("run-baseline", "unilm", *options, status=1).stderr
    assert "404" in said
    assert "--set weights=PATH" in said
    assert not (tmp_path / "run").exists()


def test_code_in_a_checkpoint_is_not_run(make, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": MakesAFolder()}, tmp_path / "model.bin")
    with pytest.raises(QGBenchError, match="never runs code"):
        make("unilm", weights=str(tmp_path / "model.bin"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "roberta"}, "its model_type is 'roberta'"),
        ({"hidden_act": "relu"}, "its hidden_act is 'relu'"),
        ({"intermediate_size": 64}, r"intermediate.dense.weight is \[32, 128\], not \[64, 128\]"),
        ({"num_hidden_layers": 3}, "bert.layers.2.query.weight is missing"),
        ({"num_attention_heads": 7}, "7 heads don't divide"),
        ({"vocab_size": 9}, "9 embeddings"),
    ],
)
def test_a_wrong_architecture_or_shape_is_refused(make, checkpoint, change, message):
    config = checkpoint[0] / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(QGBenchError, match=message):
        make("unilm", weights=str(checkpoint[0])).model.initialize()


def test_a_bare_vocabulary_keeps_its_case(make, checkpoint):
    for file in checkpoint[0].glob("tokenizer*"):
        file.unlink()
    (checkpoint[0] / "vocab.txt").write_text(
        "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n" + "\n".join("AaBbCcDdEeFfGgHhIiJjKk")
    )
    codec = make("unilm", weights=str(checkpoint[0])).codec
    assert codec.encode(own_row("b B", "B", "A a"))["target"] == [5, 6, 3]


def remove_head(folder):
    file = folder / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(file).items() if k.startswith("bert.")}, file)


@torch.no_grad()
def test_a_missing_head_starts_from_the_embeddings_and_the_questions(make, checkpoint):
    remove_head(checkpoint[0])
    asked = [own_row("a b", "b", "a c ?"), own_row("a b", "b", "d d ?")]
    system = make("unilm", on=asked, weights=str(checkpoint[0]))
    assert "head.bias" in system.model.initialize().missing
    head, pieces = system.model.head, system.model.embedding.weight
    counts = {"a": 1, "c": 1, "d": 2, "?": 2, "[SEP]": 2}
    smoothed = torch.tensor([counts.get(piece, 0) + 1.0 for piece in system.codec.words])
    torch.testing.assert_close(head.bias.exp(), smoothed / smoothed.sum())
    h = torch.randn(5, 128) / 2
    directly = (torch.layer_norm(h, [128]) @ pieces.T + head.bias).log_softmax(-1)
    torch.testing.assert_close(head(h, pieces), directly, atol=0.03, rtol=0)


@pytest.mark.parametrize(("has_head", "gain"), [(True, 0.5), (False, 1.0)])
def test_wt_keeps_the_last_norm_only_if_it_served_a_head(make, checkpoint, has_head, gain):
    folder, theirs = checkpoint
    for layer in theirs.bert.encoder.layer:
        torch.nn.init.constant_(layer.output.LayerNorm.weight, 0.5)
    theirs.save_pretrained(folder)
    if not has_head:
        remove_head(folder)
    model = make("unilm-wt", weights=str(folder)).model
    model.initialize()
    assert [layer.output_norm.weight.unique().item() for layer in model.bert.layers] == [0.5, gain]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", b"half", "can't be read"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("config.json", b"{", "can't be read"),
        ("tokenizer.json", None, "no tokeniser"),
    ],
)
def test_a_damaged_folder_is_refused(make, checkpoint, file, content, message):
    (checkpoint[0] / file).unlink()
    if content:
        (checkpoint[0] / file).write_bytes(content)
    with pytest.raises(QGBenchError, match=message):
        make("unilm", weights=str(checkpoint[0])).model.initialize()


@pytest.mark.parametrize(
    "extra", ["bert.rel_pos_bias.weight", "bert.encoder.layer.0.attention.self.distance.weight"]
)
def test_a_part_that_is_not_implemented_is_never_left_out(make, checkpoint, extra):
    file = checkpoint[0] / "model.safetensors"
    save_file(load_file(file) | {extra: torch.zeros(2, 32)}, checkpoint[0] / "more")
    (checkpoint[0] / "more").replace(file)
    with pytest.raises(QGBenchError, match=f"weights for a part that BERT lacks: {extra}"):
        make("unilm", weights=str(checkpoint[0])).model.initialize()


def test_relative_positions_in_the_configuration_are_refused(make, checkpoint):
    file = checkpoint[0] / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"rel_pos_bins": 32}))
    with pytest.raises(QGBenchError, match="its rel_pos_bins is '32'"):
        make("unilm", weights=str(checkpoint[0]))
