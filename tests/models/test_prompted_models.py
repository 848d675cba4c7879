"""The kinds of checkpoint that can be prompted, their templates, and where their replies end."""

import json

import pytest
import torch
from transformers import AutoConfig, AutoModelForImageTextToText

import qgbench
from qgbench import QGBenchError
from qgbench.base import cpu
from qgbench.generation.passages import Passage
from qgbench.metrics.generative_qa import GenerativeReader
from qgbench.models.hardware import Hardware
from qgbench.models.prompted import weights
from qgbench.models.prompted.endings import Endings
from qgbench.runs.loading import load_generator
from tests.helpers import ROWS, SHIP
from tests.models.helpers import CPU, best_questions, save_decoder, save_tiny, save_tokenizer

PLAIN = {"template": "Ask of {answer}: {passage}", "max_length": 8}
CHAT = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
DATED = "{% if strftime_now is defined %}{{ strftime_now('%d %b %Y') + '' }}{% endif %}"
ROW = Passage("x", "", SHIP, (4, 8)).columns()


def prompt_of(generator):
    return generator.codec.tokenizer.decode(generator.codec.encode(ROW)["source"])


def test_a_template_that_reads_the_clock_gets_a_fixed_day(tmp_path):
    name = save_decoder(tmp_path, chat_template=DATED + CHAT)
    assert prompt_of(load_generator(name, PLAIN, Hardware(CPU))).startswith("26 Jul 2024[user]Ask")


def test_a_template_that_refuses_is_quoted(tmp_path):
    name = save_decoder(tmp_path, chat_template="{{ raise_exception('No system role') }}")
    with pytest.raises(QGBenchError, match="refuses the prompt: No system role"):
        list(qgbench.generate(ROWS, name, settings=PLAIN))


@pytest.mark.parametrize("kind", ["gemma3", "mistral3"])
def test_a_model_for_text_and_images_is_used_for_text(tmp_path, kind):
    torch.manual_seed(0)
    size = len(save_tokenizer(tmp_path))
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": CHAT}))
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "head_dim": 8}
    text = shape | {"vocab_size": size, "num_hidden_layers": 2, "num_key_value_heads": 1}
    text |= {"initializer_range": 0.5, "bos_token_id": 0, "eos_token_id": 2, "pad_token_id": 1}
    vision = shape | {"num_hidden_layers": 1, "image_size": 16, "patch_size": 8}
    more = {"mm_tokens_per_image": 4} if kind == "gemma3" else {}
    config = AutoConfig.for_model(
        kind, text_config=text, vision_config=vision, image_token_index=size - 1, **more
    )
    network = AutoModelForImageTextToText.from_config(config).eval()
    network.save_pretrained(tmp_path)
    generator = load_generator(str(tmp_path), {"max_length": 8}, Hardware(CPU))
    assert prompt_of(generator).startswith("[user]Text: The ship")
    source = generator.codec.encode(ROW)["source"]
    (batch,) = generator.search([ROW], 1)
    theirs = network.generate(torch.tensor([source]), max_new_tokens=7, min_new_tokens=7)
    assert batch[0][0].ids == theirs[0, len(source) :].tolist()


@pytest.mark.parametrize("save", [save_decoder, save_tiny])
def test_only_a_cpu_widens_the_weights(tmp_path, monkeypatch, save):
    monkeypatch.setenv(cpu.PRECISION_VARIABLE, "float32")
    torch.manual_seed(0)
    name = save(tmp_path / "wide")
    wide = load_generator(name, PLAIN, Hardware(CPU))
    name = save(tmp_path / "narrow")
    wide.model.network.to(torch.bfloat16).save_pretrained(name)

    def loaded():
        generator = load_generator(name, PLAIN, Hardware(CPU))
        assert len(best_questions(generator, [ROW])) == 1
        return generator.model.network.dtype

    assert loaded() == torch.float32
    on_a_gpu = weights.weights_dtype(torch.device("cuda"))
    monkeypatch.setattr(weights, "weights_dtype", lambda device: on_a_gpu)
    monkeypatch.setattr(weights, "arrange_for_cpu", lambda *_: None)
    assert loaded() == torch.bfloat16


def test_a_writer_and_a_reader_share_one_network(tmp_path):
    name = save_tiny(tmp_path, "t5")
    reader = GenerativeReader(name, CPU)
    triples = [("Where did it sink?", SHIP, "ship"), ("What?", SHIP[:20], "the old ship")]
    alone = reader.log_probabilities(triples)
    writer = load_generator(name, PLAIN | {"beam": 2}, Hardware(CPU))
    assert writer.model.network is reader.network
    assert len(best_questions(writer, [ROW])) == 1
    assert reader.log_probabilities(triples) == pytest.approx(alone)


class Pieces(list):
    def batch_decode(self, ids):
        return [self[index] for (index,) in ids]


@pytest.mark.parametrize(
    ("last", "likeliest", "more", "follows"),
    [
        ("?", "\n", [], "</s>"),
        ("?", '"', [], '"'),
        ('?"', " for", [], " for"),
        ("?\n", " for", [], "</s>"),
        (" for", "\n", [], "\n"),
        (" for", "<end of turn>", [], "</s>"),
        ("?", "\n", ["</think>"], "\n"),
    ],
)
def test_a_reply_ends_with_its_questions_line(last, likeliest, more, follows):
    pieces = Pieces(["</s>", "<end of turn>", "?", '?"', "?\n", "\n", '"', " for", *more])
    endings = Endings(pieces, 0, [1])
    log_p = torch.full((1, len(pieces)), -9.0)
    log_p[0, pieces.index(likeliest)] = 0
    log_p = endings.after(torch.tensor([pieces.index(last)]), endings.merge(log_p))
    assert pieces[int(log_p.argmax())] == follows


def test_generate_searches_as_the_preset_does(tmp_path):
    generator = load_generator("flan-t5", {"weights": save_tiny(tmp_path)}, Hardware(CPU))
    search = generator.settings
    assert (search.beam, search.length_penalties, search.input) == (3, (1.5,), "sentence")


def test_a_run_notices_that_its_weights_were_replaced(sample, tmp_path):
    settings = {"weights": save_tiny(tmp_path / "model"), "max_length": 2, "beam": 1}
    options = {"data": sample, "settings": settings, "out": tmp_path / "run", "device": "cpu"}
    qgbench.run_baseline("flan-t5", **options)
    save_tiny(tmp_path / "model", "t5")
    with pytest.raises(QGBenchError, match="have changed since the run"):
        qgbench.run_baseline("flan-t5", **options)
    with pytest.raises(QGBenchError, match="have changed since the run"):
        qgbench.generate(ROWS, tmp_path / "run")


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
def test_onednn_gives_the_same_products(monkeypatch):
    network = torch.nn.Sequential(torch.nn.Linear(8, 5), torch.nn.Linear(5, 3, bias=False))
    inputs = torch.randn(8, 2, 4).transpose(0, 2)
    monkeypatch.setattr(cpu, "onednn_is_faster", lambda: True)
    with torch.inference_mode():
        expected = network(inputs)
        cpu.arrange_for_cpu(network)
        assert "forward" in vars(network[0])
        torch.testing.assert_close(network(inputs), expected)
