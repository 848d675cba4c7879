"""A run's record, as each release wrote it."""

import json
import shutil
from dataclasses import replace

import pytest

from qgbench import QGBenchError
from qgbench.runs.loading import configure
from qgbench.store.run import FREE_SETTINGS, RUN, FinishedRun, RunRecord, read_finished
from tests.helpers import RELEASES

RECORDS = [path for release in RELEASES for path in sorted(release.rglob("run.json"))]


def migrated(name, without=(), **settings):
    path = RELEASES[0] / "runs" / name / "run.json"
    table = json.loads(path.read_text())
    table["settings"] |= settings
    assert not table["settings"].keys() & set(without)
    return RUN.record(path, table, FinishedRun).settings


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: "/".join(path.parts[-4:-1]))
def test_no_stored_run_leans_on_a_default(path):
    """If this fails for a new setting, add a migration that writes its old value."""
    record = RUN.read(path, RunRecord)
    today = configure(record.model, record.settings, str(path)).flat()
    assert today.keys() - set(FREE_SETTINGS) == record.deciding_settings.keys()


def test_a_setting_that_a_run_lacks_gets_the_value_that_it_had():
    ass2s = migrated("ass2s", without=["attend", "entity_unit", "read_context"])
    assert (ass2s["attend"], ass2s["entity_unit"], ass2s["read_context"]) == (
        "before",
        "mention",
        True,
    )
    assert migrated("ass2s", retrieval=False)["read_context"] is False
    assert migrated("unilm-wt", without=["mark_answer"])["mark_answer"] is False


def test_a_setting_that_a_run_has_is_kept():
    own = {"attend": "after", "entity_unit": "word", "retrieval": False, "read_context": True}
    assert migrated("ass2s", **own).items() >= own.items()
    assert migrated("unilm-wt", mark_answer=True)["mark_answer"] is True


def test_a_record_and_its_predictions_are_enough(tmp_path):
    for name in ("run.json", "predictions.jsonl"):
        shutil.copy(RELEASES[1] / "runs/t5" / name, tmp_path)
    record = read_finished(tmp_path)
    assert (record.baseline, record.split, record.spans_only) == ("t5", "test", True)
    with (tmp_path / "predictions.jsonl").open("a") as predictions:
        predictions.write("\n")
    with pytest.raises(QGBenchError, match="was changed after its run wrote it"):
        read_finished(tmp_path)


def test_seeds_of_one_system_in_either_release_are_one_system():
    old, new, other = (
        read_finished(release / "runs" / name).system
        for release, name in [(RELEASES[0], "ass2s"), (RELEASES[1], "ass2s"), (RELEASES[1], "t5")]
    )
    assert old == new != other


def test_local_weights_that_changed_between_seeds_make_two_systems():
    run = read_finished(RELEASES[1] / "runs" / "t5")

    def system(version):
        return replace(run, checkpoint={"version": version}).system

    assert system("a" * 64) != system("b" * 64)
    assert system("a" * 40) == system("b" * 40)  # two commits on the hub
