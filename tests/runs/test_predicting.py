import json
import shutil

import pytest

from qgbench import QGBenchError
from qgbench.data.store import Prepared
from qgbench.decoding import beam_generator
from qgbench.models.hardware import Hardware
from qgbench.runs import predicting
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import load_generator
from tests.models.helpers import CPU


@pytest.fixture
def folder(ass2s_run, tmp_path):
    return RunFolder(shutil.copytree(ass2s_run.folder, tmp_path / "run"))


@pytest.fixture
def predict(folder, sample, monkeypatch):
    """Gives the result and the batches that were searched, or stops after `batches` of them."""
    monkeypatch.setattr(predicting, "SAVE_SECONDS", 0)
    # Without their entities, the rows' placeholders are dropped.
    rows = [row | {"entities": []} for row in Prepared(sample).rows("test")]
    collate = beam_generator.collate

    def run(batches=None):
        searched = []

        def watched(examples, device):
            if len(searched) == batches:
                raise KeyboardInterrupt
            searched.append(examples)
            return collate(examples, device)

        monkeypatch.setattr(beam_generator, "collate", watched)
        generator = load_generator(folder.path, {"decode_batch_size": 10}, Hardware(CPU))
        codec, decode = generator.codec, generator.codec.decode
        stray = codec.vocabulary.ids["ORG_1"]
        monkeypatch.setattr(codec, "decode", lambda row, ids: decode(row, [*ids, stray]))
        return predicting.predict(generator, rows, "12345678", folder.decoded), searched

    return run


def test_decoding_resumes_with_the_batches_that_are_left(predict, folder):
    whole, every_batch = predict()
    folder.decoded.unlink()
    with pytest.raises(KeyboardInterrupt):
        predict(batches=2)
    saved = json.loads(folder.decoded.read_text())
    folder.decoded.write_text(json.dumps(saved | {"clocks": {"seconds": 1000}}))
    resumed, searched = predict()
    assert (len(every_batch), searched) == (5, every_batch[2:])
    assert resumed.questions == whole.questions
    assert resumed.dropped_placeholders == whole.dropped_placeholders
    assert 0 < saved["dropped_placeholders"] < whole.dropped_placeholders
    assert resumed.clocks["seconds"] >= 1000


def test_questions_are_saved_only_between_batches(predict, monkeypatch):
    sizes = []
    monkeypatch.setattr(predicting, "write_json", lambda _, v: sizes.append(len(v["questions"])))
    predict()
    assert sizes == [10, 20, 30, 40]


def test_another_checkpoints_questions_are_not_kept(predict, folder):
    _, every_batch = predict()
    saved = json.loads(folder.decoded.read_text())
    folder.decoded.write_text(json.dumps(saved | {"checkpoint": "00000000"}))
    assert predict()[1] == every_batch


@pytest.mark.parametrize(
    ("text", "message"), [("{", "Delete it"), ('{"format_version": 2}', "Upgrade qgbench")]
)
def test_saved_questions_that_cannot_be_read_are_left_alone(predict, folder, text, message):
    folder.decoded.write_text(text)
    with pytest.raises(QGBenchError, match=message):
        predict()
    assert folder.decoded.read_text() == text
