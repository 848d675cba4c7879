"""Checkpoints of BERT's shape: a hub name, a folder, or one file such as Microsoft's UniLM."""

import json
import re
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from qgbench.base.errors import QGBenchError, some
from qgbench.io.download import DownloadError, download
from qgbench.io.files import home
from qgbench.io.hub import (
    load_tensors,
    load_tokenizer,
    model_file,
    reading,
    short_name,
    weights_version,
    wrong_shape,
)
from qgbench.models.base import InitialWeights
from qgbench.models.pretrained import RANDOM, stored_tokenizer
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
# A checkpoint may hold these and still compute what our network does. Any other weight in its
# embeddings or layers, such as UniLMv2's relative positions, is a part that we lack.
_BESIDE_THE_ENCODER = re.compile(r"pooler\.|embeddings\.(position|token_type)_ids$")
_IN_THE_ENCODER = re.compile(r"(bert|unilm|embeddings|encoder)\.|.*rel(ative)?_(pos|att)")
_SIZES = (
    "vocab_size",
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "intermediate_size",
    "max_position_embeddings",
    "type_vocab_size",
)
# The values that our network implements. The first holds where a configuration has none.
_IMPLEMENTED: dict[str, tuple[Any, ...]] = {
    "model_type": ("bert", "unilm"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute",),
    "rel_pos_bins": (0, None),
}


def describe_bert(name: str) -> tuple[BertShape, dict[str, Any]]:
    """Read a checkpoint's shape and its tokeniser."""
    from transformers import BertTokenizer

    file = _lone_file(name)
    shape = _shape_of_tensors(name, file) if file else _shape_of_config(name)
    origin = VOCABULARY_OF_A_FILE if file else name
    tokenizer = load_tokenizer(origin, kind=BertTokenizer)
    # A bare vocab.txt would be taken as uncased, whatever it holds.
    if any(piece.istitle() and piece.isascii() for piece in tokenizer.get_vocab()):
        tokenizer = load_tokenizer(origin, kind=BertTokenizer, do_lower_case=False)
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
    lone_file = _lone_file(name)
    tensors = _read(name, lone_file or model_file(name, "model.safetensors", "pytorch_model.bin"))
    stored_names = {_our_name(key): key for key in tensors}
    targets = {key: weight.data for key, weight in model.named_parameters()}
    targets["bert.words.weight"] = targets["bert.words.weight"][: shape.vocabulary]
    layers = len(model.get_submodule("bert.layers"))  # type: ignore[arg-type]

    left_over = [stored for key, stored in stored_names.items() if key not in targets]
    if unimplemented := [key for key in left_over if _is_unimplemented(key, layers)]:
        raise _unsuitable(name, f"it has weights for a part that BERT lacks: {some(unimplemented)}")
    missing = [key for key in targets if key not in stored_names]
    found = {key: tensors[stored] for key, stored in stored_names.items() if key in targets}
    problems = [f"{key} is missing" for key in missing if key.startswith("bert.")]
    for key, tensor in found.items():
        if tensor.shape != targets[key].shape:
            sizes = f"{list(tensor.shape)}, not {list(targets[key].shape)}"
            problems.append(f"{stored_names[key]} is {sizes}")
    if problems:
        raise wrong_shape(name, problems)
    for key, tensor in found.items():
        targets[key].copy_(tensor)

    label = short_name(name)
    if layers < shape.layers:
        label += f", first {layers} of {shape.layers} layers"
    return InitialWeights(label, weights_version(str(lone_file or name)), missing, left_over)


def _is_unimplemented(stored_name: str, layers: int) -> bool:
    """Tell whether a weight that our network has no place for would change what it computes."""
    key = _our_name(stored_name)
    layer = re.match(r"bert\.layers\.(\d+)\.", key)
    if layer and int(layer[1]) >= layers:
        return False
    return bool(_IN_THE_ENCODER.match(stored_name)) and not _BESIDE_THE_ENCODER.match(key)


def _lone_file(name: str) -> Path | None:
    """Find the one file that `name` stands for, or None for a folder or a model on the hub."""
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


def _read(name: str, file: Path) -> dict[str, Tensor]:
    return load_tensors(file, str(file) if name == UNILM else name)


def _our_name(key: str) -> str:
    for pattern, replacement in _RENAMES.items():
        key = re.sub(pattern, replacement, key)
    return key


def _shape_of_config(name: str) -> BertShape:
    with reading(name):
        config = json.loads(model_file(name, "config.json").read_bytes())
        for key, implemented in _IMPLEMENTED.items():
            if config.get(key, implemented[0]) not in implemented:
                raise _unsuitable(name, f"its {key} is '{config[key]}'")
        if lacking := [key for key in _SIZES if key not in config]:
            raise _unsuitable(name, f"its config.json has no {lacking[0]}")
        epsilon = config.get("layer_norm_epsilon", config.get("layer_norm_eps"))
        epsilon = epsilon or _usual_epsilon(config["type_vocab_size"])
        sizes: list[Any] = [config[key] for key in _SIZES]
        shape = BertShape(*sizes, epsilon)  # type: ignore[call-arg]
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
    """Tell UniLM's epsilon from BERT's by its six segment types, where BERT has two."""
    return 1e-5 if segments == 6 else 1e-12


def _unsuitable(name: str, reason: str) -> QGBenchError:
    return QGBenchError(
        f"UniLM needs weights of BERT's architecture, and {name} isn't that: {reason}. Choose "
        f"one such as {VOCABULARY_OF_A_FILE}, or use the t5 baseline for an encoder-decoder."
    )
