from dataclasses import replace

import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertModel

from qgbench import QGBenchError
from qgbench.data.rows import Row
from qgbench.metrics.answerability import READER
from qgbench.metrics.extractive_qa import Reader
from qgbench.papers.reader import evaluate, train, training_rows

pytestmark = pytest.mark.slow


def test_the_experiment_trains_a_reader(tmp_path):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(READER)
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(tokenizer), num_labels=1, **sizes)).save_pretrained(
        tmp_path
    )
    tokenizer.save_pretrained(tmp_path)
    learner = Reader.load(str(tmp_path))
    rows = [
        Row("a", "", "They met Ingrid Olsen.", "Who?", "Ingrid Olsen", 9),
        Row("b", "", "It is a very old mill today.", "What?", "old mill", 13),
    ]
    assert evaluate(learner, rows)[0][0] < 100
    train(learner, rows * 60, 4, 0.01)
    assert evaluate(learner, rows) == [[100, 100], [100, 100]]
    # Only the first answer is a named entity, so a wrong second one costs only among all.
    rows[1] = replace(rows[1], answer="very")
    assert evaluate(learner, rows) == [[50, 50], [100, 100]]


def test_too_few_questions_are_refused(sample):
    real = training_rows(str(sample), None, 9)
    assert len(real) == 9
    with pytest.raises(QGBenchError, match="the reader needs 3,000"):
        training_rows(str(sample), None)
