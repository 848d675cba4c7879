"""Times Joey NMT's recurrent model for engine_speed.py, in an environment that has joeynmt.

Batches are Joey's default: sentences in shuffled order for training, and in order for decoding.
They are built beforehand, so its data loading costs it nothing.
"""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import torch
from joeynmt.batch import Batch
from joeynmt.model import build_model
from joeynmt.search import search
from joeynmt.vocabulary import Vocabulary
from torch.nn.utils.rnn import pad_sequence

UNK, PAD, START, END = range(4)
task = SimpleNamespace(**json.loads(Path(sys.argv[1]).read_text()))
device = torch.device(task.device)


def make_model():
    names = {"pad": PAD, "unk": UNK, "eos": END, "bos": START}
    symbols = {f"{k}_id": v for k, v in names.items()} | {f"{k}_token": k for k in names}
    special = SimpleNamespace(sep_token=None, lang_tags=[], **symbols)
    vocabulary = Vocabulary([f"w{n}" for n in range(task.words - 4)], special)
    shared = {
        "type": "recurrent",
        "rnn_type": "lstm",
        "num_layers": 1,
        "dropout": task.dropout,
        "embeddings": {"embedding_dim": task.embedding, "freeze": task.freeze_vectors},
    }
    decoder = {"attention": "bahdanau", "input_feeding": True, "init_hidden": "last"}
    configuration = {
        "tied_embeddings": True,
        "encoder": shared | {"hidden_size": task.hidden, "bidirectional": True},
        "decoder": shared | decoder | {"hidden_size": 2 * task.hidden},
    }
    model = build_model(configuration, vocabulary, vocabulary)
    model.loss_function = ("crossentropy", 0.0)
    return model.to(device)


def batches(examples, size, training):
    def padded(rows):
        return pad_sequence([torch.tensor(row) for row in rows], True, PAD)

    for start in range(0, len(examples), size):
        # Our unknown word has the id of Joey's padding.
        part = [[[max(i, END + 1) for i in ids] for ids in e] for e in examples[start:][:size]]
        sources = [source for source, _ in part]
        targets = padded([START, *target[:-1], END] for _, target in part) if training else None
        lengths, indices = torch.tensor(list(map(len, sources))), torch.arange(len(part))
        batch = Batch(
            padded(sources), lengths, None, targets, None, indices, device, PAD, END, training
        )
        batch.sort_by_src_length()
        yield batch


def train(batch):
    loss = model.train()(return_type="loss", **vars(batch))[0] / batch.nseqs
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), task.clip)
    optimizer.step()
    optimizer.zero_grad()
    loss.item()


def decode(batch):
    steps = task.decoding_steps
    search(model.eval(), batch, steps, task.beam, 1.0, min_output_length=steps)


def rate(work, every_batch):
    began = time.perf_counter()
    for batch in every_batch:
        work(batch)
    return sum(batch.nseqs for batch in every_batch) / (time.perf_counter() - began)


model = make_model()
optimizer = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], task.learning_rate)
rows = (task.training_steps + 1) * task.batch_size
warm_up, *timed = batches(task.examples[:rows], task.batch_size, True)
train(warm_up)
to_decode = list(batches(task.examples[: task.decoded], task.decode_batch_size, False))
print(json.dumps([rate(train, timed), rate(decode, to_decode)]))
