"""Every change to a row, on every family of model."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from qgbench import QGBenchError
from qgbench.models.changes.words import texts
from tests.helpers import own_row
from tests.models.helpers import batch_of, save_tiny, stepwise

FAMILIES = ["pointer", "pointer-wt", "seq2seq", "unilm", "unilm-wt", "t5"]
IDEAS = """
import qgbench

def hide_year(words):
    def change(part):
        return [w._replace(text="<num>", is_symbol=True) if w.text == "1904" else w for w in part]

    words.question.append(qgbench.Word("<end>", is_symbol=True))
    undo = lambda tokens: [t.replace("<num>", "1904") for t in tokens if t != "<end>"]
    return words.map(change).with_undo(undo)

def length(words):
    return [min(len(word.text), 5) for word in words.passage]

def cheat(words):
    words.before.extend(words.question)
    return words

def asked(words):
    return [word.text in [each.text for each in words.question] for word in words.passage]

def fails(words):
    return 1 / 0

def forgets(words):
    words.map(list)

def strings(words):
    return words.map(lambda part: [word.text for word in part])

def empties(words):
    return words.replace(inside=[])

def floats(words):
    return [0.5 for word in words.passage]

def bad_undo(words):
    return words.with_undo(" ".join)
"""


@pytest.fixture(params=FAMILIES)
def name(request):
    return request.param


@pytest.fixture
def ideas(tmp_path):
    (tmp_path / "ideas.py").write_text(IDEAS)
    return tmp_path / "ideas.py"


@pytest.fixture
def few(rows):
    return rows[::20]


def read(codec, row):
    return [codec.words[index].lstrip("▁").lower() for index in codec.encode(row)["source"]]


@pytest.mark.parametrize(
    "switches",
    [
        {"mask_answer": True},
        {"word_transformation": True},
        {"placeholders": True},
        {"placeholders": True, "entity_unit": "mention"},
        {"placeholders": True, "word_transformation": True, "features": ["pos", "ner"]},
    ],
    ids=lambda switches: "+".join(switches),
)
def test_gold_questions_come_back_through_each_switch(make, name, few, switches):
    room = {"vocabulary": 900, "output_words": 900} if name.startswith("pointer") else {}
    codec = make(name, on=few, **switches, **room).codec
    for row in few:
        assert codec.decode(row, codec.encode(row)["target"][:-1]) == row["question"]
    assert codec.dropped_placeholders == 0


def test_a_switch_changes_what_is_read_and_needs_only_its_columns(make, name, few):
    seen = []
    for switch in (None, "mask_answer", "word_transformation", "placeholders"):
        off = dict.fromkeys(["mask_answer", "word_transformation", "placeholders"], False)
        codec = make(name, on=few, **off | ({switch: True} if switch else {})).codec
        columns = codec.columns_for(codec.settings)
        bare = [{column: row[column] for column in columns} for row in few]
        assert type(codec).fit(codec.settings, bare)
        seen.append(str([read(codec, row) for row in bare]))
        assert seen[-1] == str([read(codec, row) for row in few])
    assert len(set(seen)) == 4


@pytest.mark.parametrize("name", ["pointer", "pointer-wt", "unilm", "unilm-wt"])
def test_a_masked_answer_follows_the_passage_and_is_never_copied(make, name):
    row = own_row("Traders sell wool here.", "wool", "What do traders sell?")
    codec = make(name, on=[row], mask_answer=True).codec
    source = [word for word in read(codec, row) if word != "[sep]"]
    assert source[-5] == "sell" and source[-4] in ("<a>", "[mask]")
    assert source[-3:] == ["here", ".", "wool"]
    copies = codec.encode(row).get("copies", [0] * 99)
    hidden = [read(codec, row).index(word) for word in (source[-4], "wool")]
    assert [copies[place] for place in hidden] == [0, 0]


@pytest.mark.parametrize("masked", [False, True])
def test_any_window_fits_and_has_a_feature_for_each_piece(make, name, few, masked):
    codec = make(name, on=few, mask_answer=masked, max_source=24, features=["pos"]).codec

    @settings(max_examples=8)
    @given(st.integers(0, 40), st.integers(1, 40), st.integers(0, 40))
    def check(before, inside, after):
        answer = " ".join(["salt"] * inside)
        example = codec.encode(own_row("wool " * before + answer + " glass" * after, answer))
        assert len(example["pos"]) == len(example["source"]) <= 24

    check()


@pytest.mark.parametrize("masked", [False, True])
def test_a_piece_has_its_own_words_feature(make, name, ideas, masked):
    row = own_row("Traders in town sell wool at sea.", "wool")
    options = {"word_transformation": False, "mask_answer": masked, "features": f"{ideas}:length"}
    system = make(name, on=[row], **options)
    values = [
        system.tables["feature length"][i] for i in system.codec.encode(row)["feature length"]
    ]
    found = dict(zip(read(system.codec, row), values, strict=True))
    assert [found[word] for word in ("traders", "in", "town", "sea")] == ["5", "2", "4", "3"]


def test_features_reach_the_network_in_training_and_in_the_search(make, name, few, ideas):
    system = make(name, on=few, mask_answer=True, features=["ner", f"{ideas}:length"])
    batch = batch_of(system, few[:4])
    model = system.model
    for table in model.features.parameters():
        table.data.normal_()
    log_p = model(batch).log_p
    log_p.sum().backward()
    assert all(table.grad.any() for table in model.features.parameters())
    with torch.no_grad():
        stepped = stepwise(model, batch).gather(-1, batch["target"][..., None])[..., 0]
    torch.testing.assert_close(stepped[batch["target"] != 0], log_p, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["bart", "t5"])
def test_features_leave_a_pretrained_network_as_it_was_at_first(make, few, tmp_path, kind):
    weights = save_tiny(tmp_path, kind, scale_embedding=True)
    systems = [make("t5", on=few, weights=weights, features=each) for each in ([], ["pos"])]
    assert [system.model.initialize().missing for system in systems] == [
        [],
        ["the embeddings of pos"],
    ]
    batch = batch_of(systems[1], few[:2])
    torch.testing.assert_close(*(system.model(batch).log_p for system in systems))


@pytest.mark.parametrize(
    ("off", "left"),
    [
        ({"features": ["ner"]}, ["answer", "ner"]),
        ({"features": "pos", "answer_position": False}, ["pos"]),
        ({"features": [], "answer_position": False}, []),
    ],
)
def test_each_lexical_feature_can_be_switched_off(make, few, off, left):
    system = make("pointer-wt", on=few, **off)
    assert list(system.model.features) == left
    assert system.model(batch_of(system, few[:2])).log_p.isfinite().all()


def test_an_own_change_is_made_and_undone(make, name, ideas):
    row = own_row("Monks left in 1904.", "Monks", "Who left in 1904?")
    codec = make(name, on=[row], changes=f"{ideas}:hide_year", placeholders=False).codec
    assert "in<num>." in "".join(read(codec, row)).replace("##", "")
    assert texts(codec.changed(row).question)[-3:] == ["<num>", "?", "<end>"]
    assert codec.decode(row, codec.encode(row)["target"][:-1]) == row["question"]


def test_the_gold_question_never_reaches_the_input(make, name, few, ideas):
    codec = make(name, on=few, changes=f"{ideas}:cheat", features=f"{ideas}:asked").codec
    one, other = (
        codec.encode(own_row("Traders sell wool.", "wool", question))
        for question in ("What do Traders sell?", "Why?")
    )
    assert one["target"] != other["target"]
    assert (one["source"], one["feature asked"]) == (other["source"], other["feature asked"])


@pytest.mark.parametrize(
    ("setting", "function", "message"),
    [
        ("changes", "fails", r"ideas\.py, line 23: ZeroDivisionError"),
        ("changes", "forgets", "must return the words"),
        ("changes", "strings", r"a list of qgbench\.Word"),
        ("changes", "empties", "left nothing of the answer"),
        ("changes", "bad_undo", "not a list of texts"),
        ("changes", "absent", "has no function 'absent'"),
        ("features", "floats", "Round it"),
        ("features", "hide_year", "not iterable"),
    ],
)
def test_a_fault_in_a_function_is_named(make, few, ideas, setting, function, message):
    with pytest.raises(QGBenchError, match=message):
        make("pointer", on=few, **{setting: f"{ideas}:{function}"}).codec.decode(few[0], [5])


def test_an_unknown_feature_is_refused(make):
    with pytest.raises(QGBenchError, match=r"no feature 'case'\. Give pos, ner or FILE"):
        make("t5", features="case")
