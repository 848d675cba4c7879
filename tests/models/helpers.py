import json
import re

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    BartConfig,
    MBartConfig,
    MT5Config,
    PreTrainedTokenizerFast,
    RobertaConfig,
    RobertaForQuestionAnswering,
    T5Config,
)

from qgbench.decoding.predictor import Predictor
from qgbench.models.base import collate
from qgbench.models.layers import previous_tokens
from qgbench.training.baselines import baseline_names, load_baseline

CPU = torch.device("cpu")
TRAINED = [name for name in baseline_names() if load_baseline(name).trains]
RECURRENT = [name for name in baseline_names() if "vocabulary" in load_baseline(name).settings]


def overfitting(name):
    if name in RECURRENT:
        return {"dropout": 0, "learning_rate": 0.02, "vocabulary": 500}
    # At its preset's rate, rounding decides whether one layer of T5 learns to count a digit twice.
    return {"dropout": 0, "learning_rate": 0.005} if name == "t5" else {"dropout": 0}


def distinct_rows(rows):
    """Sixteen that even a model that sees no answer and no name can tell apart."""
    by_shape = {re.sub(r"[A-Z]\w+|\d[\d,]*", "", row["passage"]): row for row in rows}
    masked = {tuple(row["passage_placeholders"]): row for row in by_shape.values()}
    return list(masked.values())[:16]


def batch_of(system, rows):
    return collate([system.codec.encode(row) for row in rows], CPU)


def best_questions(generator, rows):
    found = Predictor(generator, None).predict(rows, lambda done: None)
    return [next(iter(questions), "") for questions in found]


def stepwise(model, batch):
    memory, state = model.start(batch)
    steps = []
    for tokens in previous_tokens(batch["target"]).split(1, dim=1):
        log_p, state = model.step(memory, state, tokens)
        steps.append(log_p)
    return torch.cat(steps, 1)


def save_tokenizer(folder, highlight=False, **options):
    """BART's kind, but with a piece for each byte. 0 opens a text, 1 pads it and 2 ends it."""
    specials = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}
    pieces = [*specials.values(), *sorted(pre_tokenizers.ByteLevel.alphabet())]
    backend = Tokenizer(models.BPE({piece: index for index, piece in enumerate(pieces)}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    backend.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, **specials, **options)
    tokenizer.add_tokens(["<hl>"] * highlight)
    tokenizer.save_pretrained(folder)
    return tokenizer


def save_encoder(folder, layers=2):
    """A tiny RoBERTa, with a reader's head."""
    size = len(save_tokenizer(folder, model_max_length=510))
    shape = {"hidden_size": 8, "num_attention_heads": 1, "intermediate_size": 8}
    config = RobertaConfig(vocab_size=size, num_hidden_layers=layers, **shape)
    RobertaForQuestionAnswering(config).save_pretrained(folder)
    return str(folder)


def save_decoder(folder, kind="llama", **options):
    size = len(save_tokenizer(folder, **options))
    shape = {"hidden_size": 16, "num_attention_heads": 4, "num_hidden_layers": 2}
    shape |= {"intermediate_size": 16, "num_key_value_heads": 2, "initializer_range": 0.5}
    config = AutoConfig.for_model(kind, vocab_size=size, bos_token_id=0, eos_token_id=2, **shape)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


def save_tiny(folder, kind="bart", highlight=True, **changes):
    tokenizer = save_tokenizer(folder, highlight)
    shared = {"vocab_size": len(tokenizer), "d_model": 16, "decoder_start_token_id": 2}
    if kind == "bart":
        config = BartConfig(**shared, encoder_layers=1, decoder_layers=2, init_std=0.3)
    elif kind == "mbart":
        config = MBartConfig(**shared, encoder_layers=1, decoder_layers=2, init_std=0.3)
    else:
        family = MT5Config if kind == "mt5" else T5Config
        config = family(**shared, num_layers=1, d_ff=16, d_kv=4, pad_token_id=1, eos_token_id=2)
    model = AutoModelForSeq2SeqLM.from_config(config).eval()
    if kind == "untied":  # as in T5 1.1 and Flan-T5
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
        changes = {"tie_word_embeddings": False, "scale_decoder_outputs": False}
    model.save_pretrained(folder)
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    return str(folder)
