"""Manifests of every version open as the newest."""

import json

import pytest

from qgbench.store.prepared import MANIFEST, PREPARED, Manifest
from tests.helpers import RELEASES

STORED = [path for release in RELEASES for path in sorted(release.glob(f"*/{MANIFEST}"))]


def first_version():
    return json.loads((RELEASES[0] / "prepared" / MANIFEST).read_text())


@pytest.mark.parametrize("path", STORED, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_a_stored_manifest_keeps_its_facts_and_is_written_as_the_newest(path):
    stored = json.loads(path.read_text())
    manifest = PREPARED.read(path, Manifest)
    written = json.loads(json.dumps(PREPARED.table(manifest)))
    assert written["format_version"] == PREPARED.version
    for name, split in stored["splits"].items():
        assert split.items() <= written["splits"][name].items()
    assert manifest.recipe.language == stored["recipe"].get("language", "en")
    assert manifest.recipe.non_spans == "keep"
    assert PREPARED.record(path, written, Manifest) == manifest


@pytest.mark.parametrize("version", [1, 2, 3])
def test_ms_marco_dropped_its_other_answers_without_saying_so(tmp_path, version):
    stored = PREPARED.upgrade(tmp_path, first_version()) | {"format_version": version}
    stored["recipe"]["non_spans"] = None
    stored["splits"]["dev"]["dropped"] = {"answer not in a selected passage": 3}
    assert PREPARED.record(tmp_path, stored, Manifest).recipe.non_spans == "drop"


def test_a_data_file_of_the_first_version_was_split_by_lot(tmp_path):
    stored = first_version()
    assert not PREPARED.record(tmp_path, stored, Manifest).recipe.split_by_lot
    for rule in stored["recipe"]["splits"].values():
        rule.update(source="data", articles=None, documents=[0, 0.8])
    assert PREPARED.record(tmp_path, stored, Manifest).recipe.split_by_lot
