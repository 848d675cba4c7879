"""Checkpoints of BERT's shape: a hub name, a folder, or one file such as Microsoft's UniLM."""

import json
import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from qgbench.base.errors import QGBenchError
from qgbench.io.download import DownloadError, download
from qgbench.io.files import home, sha256
from qgbench.io.hub import reading, revision, short_name
from qgbench.models.base import InitialWeights
from qgbench.models.pretrained import RANDOM, stored_tokenizer, wrong_shape
from qgbench.models.unilm.bert import BertShape

UNILM = "unilm1-base-cased"
UNILM_URL = f"https://unilm.blob.core.windows.net/ckpt/{UNILM}.bin"
# A lone file brings no vocabulary. UniLM's is this model's.
VOCABULARY_OF_A_FILE = "google-bert/bert-base-cased"

_RENAMES = {
    r"^(bert|unilm)\.": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"^embeddings\.(word|position)_embeddings": r"bert.\1s",
    r"^embeddings\.token_type_embeddings": "bert.segments",
    r"^embeddings\.LayerNorm": "bert.norm",
    r"^encoder\.layer": "bert.layers",
    r"attention\.self\.": "",
    r"attention\.output\.dense": "merge",
    r"attention\.output\.LayerNorm": "attention_norm",
    r"intermediate\.dense": "expand",
    r"output\.dense": "shrink",
    r"output\.LayerNorm": "output_norm",
    r"^cls\.predictions\.transform\.dense": "head.transform",
    r"^cls\.predictions\.transform\.LayerNorm": "head.norm",
    r"^cls\.predictions\.bias": "head.bias",
}


def describe_bert(name: str) -> tuple[BertShape, dict[str, Any]]:
    """A checkpoint's shape and tokeniser."""
    from transformers import BertTokenizer

    file = _lone_file(name)
    shape = _shape_of_tensors(name, file) if file else _shape_of_config(name)
    origin = VOCABULARY_OF_A_FILE if file else name
    with reading(origin):
        tokenizer = BertTokenizer.from_pretrained(origin)
        # A bare vocab.txt would be taken as uncased, whatever it holds.
        if any(piece.istitle() and piece.isascii() for piece in tokenizer.get_vocab()):
            tokenizer = BertTokenizer.from_pretrained(origin, do_lower_case=False)
    stored = stored_tokenizer(tokenizer, origin)
    too_few = len(tokenizer) < shape.vocabulary and file
    if too_few or len(tokenizer) > shape.vocabulary or tokenizer.pad_token_id != 0:
        raise QGBenchError(
            f"{name} has {shape.vocabulary:,} embeddings, which don't fit the {len(tokenizer):,} "
            f"WordPieces of {origin}. Give a folder with the weights, their config.json and "
            "their vocab.txt, which must start with [PAD]."
        )
    return shape, stored


def load_bert_weights(model: nn.Module, name: str, shape: BertShape) -> InitialWeights:
    """Fill `model`, which may have fewer layers than the checkpoint, and more embeddings."""
    if name == RANDOM:
        return InitialWeights()
    file = _lone_file(name) or _weights_file(name)
    tensors, own = _read(name, file), dict(model.named_parameters())
    ours = {_our_name(key): key for key in tensors}
    targets = {key: weight.data for key, weight in own.items()}
    targets["bert.words.weight"] = targets["bert.words.weight"][: shape.vocabulary]
    missing = [key for key in own if key not in ours]
    problems = [f"{key} is missing" for key in missing if key.startswith("bert.")] + [
        f"{ours[key]} is {list(tensors[ours[key]].shape)}, not {list(target.shape)}"
        for key, target in targets.items()
        if key in ours and tensors[ours[key]].shape != target.shape
    ]
    if problems:
        raise wrong_shape(name, problems)
    for key in own.keys() & ours.keys():
        targets[key].copy_(tensors[ours[key]])
    layers = len(model.get_submodule("bert.layers"))  # type: ignore[arg-type]
    label = short_name(name) + f", first {layers} of {shape.layers} layers" * (
        layers < shape.layers
    )
    version = sha256(file) if name == UNILM or Path(name).exists() else revision(name)
    return InitialWeights(label, version, missing, [ours[key] for key in ours if key not in own])


def _lone_file(name: str) -> Path | None:
    if name != UNILM or Path(name).exists():
        return Path(name) if Path(name).is_file() else None
    try:
        return download(UNILM_URL, home() / "downloads" / f"{UNILM}.bin")
    except DownloadError as error:
        raise QGBenchError(
            f"{error} Microsoft has moved this file before: see github.com/microsoft/unilm, and "
            f"pass --set weights=PATH. To start from BERT instead, which is another model, pass "
            f"--set weights={VOCABULARY_OF_A_FILE}."
        ) from None


def _weights_file(name: str) -> Path:
    from transformers.utils.hub import cached_file

    with reading(name):
        for file in ("model.safetensors", "pytorch_model.bin"):
            if found := cached_file(name, file, _raise_exceptions_for_missing_entries=False):
                return Path(found)
        raise OSError("it has neither model.safetensors nor pytorch_model.bin")


def _read(name: str, file: Path) -> dict[str, Tensor]:
    with reading(str(file) if name == UNILM else name):
        if file.suffix == ".safetensors":
            return load_file(file)
        # This reader knows tensors and plain containers, and refuses anything else.
        stored = torch.load(file, "cpu", weights_only=True)
        return {key: value for key, value in stored.items() if isinstance(value, Tensor)}


def _our_name(key: str) -> str:
    for pattern, replacement in _RENAMES.items():
        key = re.sub(pattern, replacement, key)
    return key


def _shape_of_config(name: str) -> BertShape:
    from transformers.utils.hub import cached_file

    with reading(name):
        config = json.loads(Path(cached_file(name, "config.json") or "").read_bytes())
        for key, allowed in (
            ("model_type", ("bert", "unilm")),
            ("hidden_act", ("gelu",)),
            ("position_embedding_type", ("absolute",)),
        ):
            if config.get(key, allowed[0]) not in allowed:
                raise _unsuitable(name, f"its {key} is '{config[key]}'")
        sizes = """vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size
            max_position_embeddings type_vocab_size""".split()
        if lacking := [key for key in sizes if key not in config]:
            raise _unsuitable(name, f"its config.json has no {lacking[0]}")
        epsilon = config.get("layer_norm_epsilon", config.get("layer_norm_eps"))
        epsilon = epsilon or _usual_epsilon(config["type_vocab_size"])
        shape = BertShape(*(config[key] for key in sizes), epsilon)  # type: ignore[call-arg]
        if shape.segments < 2:
            raise _unsuitable(name, "it has one segment type")
        if shape.hidden % shape.heads:
            raise _unsuitable(name, f"{shape.heads} heads don't divide {shape.hidden} dimensions")
    return shape


def _shape_of_tensors(name: str, file: Path) -> BertShape:
    sizes = {_our_name(key): tensor.shape for key, tensor in _read(name, file).items()}
    try:
        vocabulary, hidden = sizes["bert.words.weight"]
        tables = ("layers.0.expand", "positions", "segments")
        inner, positions, segments = (sizes[f"bert.{table}.weight"][0] for table in tables)
    except KeyError:
        raise _unsuitable(name, "its weights have other names") from None
    layers = sum(key.endswith(".expand.weight") for key in sizes)
    heads = max(1, hidden // 64)  # as in every size of BERT and UniLM
    epsilon = _usual_epsilon(segments)
    return BertShape(vocabulary, hidden, layers, heads, inner, positions, segments, epsilon)


def _usual_epsilon(segments: int) -> float:
    """UniLM has six segment types, and BERT two."""
    return 1e-5 if segments == 6 else 1e-12


def _unsuitable(name: str, reason: str) -> QGBenchError:
    return QGBenchError(
        f"UniLM needs weights of BERT's architecture, and {name} isn't that: {reason}. Choose "
        f"one such as {VOCABULARY_OF_A_FILE}, or use the t5 baseline for an encoder-decoder."
    )
