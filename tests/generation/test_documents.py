"""Documents as passages that stand alone, and that say where they came from."""

import gzip
import json
from pathlib import Path

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import qgbench
from qgbench import QGBenchError
from qgbench.generation.passages import read_passages
from tests.helpers import qa, write_lines

MANUAL = """# Kiln K2

The Kiln K2 fires clay.

## 2.1 Setting up

It takes an hour. You will need:

- Two fuses
    - Rated for 16 amps
- A level floor

## Error codes

| Code | Meaning |
|---|---|
| E4 | The lid is open. |
"""
EXPECTED = [
    ("Kiln K2", "The Kiln K2 fires clay."),
    ("Kiln K2 > 2.1 Setting up", "Setting up: It takes an hour. You will need:"),
    ("Kiln K2 > 2.1 Setting up", "Setting up: You will need: Two fuses"),
    ("Kiln K2 > 2.1 Setting up", "Setting up: You will need: Two fuses: Rated for 16 amps"),
    ("Kiln K2 > 2.1 Setting up", "Setting up: You will need: A level floor"),
    ("Kiln K2 > Error codes", "Error codes: Code: E4; Meaning: The lid is open."),
]
PAGE = f"<nav>Go to the shop now.</nav>{MarkdownIt().enable('table').render(MANUAL)}"


def read(given):
    return list(read_passages(given, {}))


def texts_of_page(folder, html):
    (folder / "a.html").write_text(html)
    return [passage.paragraph for passage in read(folder / "a.html")]


def save_word(path):
    document = docx.Document()
    document.add_heading("Kiln K2", 1)
    document.add_paragraph("The Kiln K2 fires clay.")
    document.add_heading("2.1 Setting up", 2)
    document.add_paragraph("It takes an hour. You will need:")
    document.add_paragraph("Two fuses", "List Bullet")
    document.add_paragraph("Rated for 16 amps", "List Bullet 2")
    document.add_paragraph("A level floor", "List Bullet")
    document.add_heading("Error codes", 2)
    table = document.add_table(2, 2)
    for at, text in enumerate(["Code", "Meaning", "E4", "The lid is open."]):
        table.cell(*divmod(at, 2)).text = text
    document.save(path)


SAVERS = {
    "a.md": lambda path: path.write_text(MANUAL),
    "a.md.gz": lambda path: path.write_bytes(gzip.compress(MANUAL.encode())),
    "a.html": lambda path: path.write_text(PAGE),
    "a.HTML.gz": lambda path: path.write_bytes(gzip.compress(PAGE.encode())),
    "a.docx": save_word,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_passages(tmp_path, name):
    SAVERS[name](tmp_path / name)
    found = read(tmp_path / name)
    assert [(each.origin["section"], each.paragraph) for each in found] == EXPECTED
    assert {(each.origin["file"], each.origin["page"]) for each in found} == {
        (str(tmp_path / name), None)
    }
    row = found[-1]
    framing = [row.paragraph[start:end] for start, end in row.framing]
    assert framing == ["Error codes: ", "Code: ", "Meaning: "]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "<caption>Sizes</caption><tr><th rowspan=2>Model<th colspan=2>Size<tr><th>Wide<th>Tall"
            "<tr><td rowspan=2>K2<td>40<td>60<tr><td>45<td>",
            ["Sizes: Model: K2; Size Wide: 40; Size Tall: 60.", "Sizes: Model: K2; Size Wide: 45."],
        ),
        ("<tr><th>Weight<td>9 kg<tr><th>Timer<td>✅", ["Weight; 9 kg.", "Timer; yes."]),
        ("<tr><td>A box holds this text.", ["A box holds this text."]),
        ("<tr><td>Home<td><h1>Clay</h1><p>It is dug in May.", ["Clay: It is dug in May."]),
    ],
)
def test_tables_as_pages_have_them(tmp_path, rows, expected):
    assert texts_of_page(tmp_path, f"<table>{rows}</table>") == expected


def test_a_definition_keeps_its_term(tmp_path):
    page = "<dl><dt>Glaze</dt><dd><p>A coat of glass</p></dd></dl><p>That is all there is.</p>"
    assert texts_of_page(tmp_path, page) == ["Glaze: A coat of glass.", "That is all there is."]


def test_a_page_may_nest_deeply(tmp_path):
    assert texts_of_page(tmp_path, "<p>Clay is dug here.</p>" + "<div>" * 3000) == [
        "Clay is dug here."
    ]


TAGS = "table tr td th ul li h2 p header caption".split()
PIECES = [*(f"<{end}{tag}>" for tag in TAGS for end in ("", "/")), "<td colspan=9 rowspan=9>"]


@given(st.lists(st.sampled_from([*PIECES, "It needs:", "Clay"])))
def test_any_markup_gives_whole_frames(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.html"
    path.write_text("<p>Clay is dug here.</p>" + "".join(pieces))
    for passage in read(path):
        assert all(passage.paragraph[start:end].endswith(": ") for start, end in passage.framing)


def test_a_pdf_gives_its_headings_lists_and_pages(tmp_path):
    pages = [
        [("Setting up", 16), ("It takes about an hour. You will need:", 10), ("• Two fuses", 10)],
        [("Cleaning", 16), ("Brush the shelves once they are cold.", 10)],
    ]
    with PdfPages(tmp_path / "a.pdf") as pdf:
        for texts in pages:
            figure = Figure()
            for at, (text, size) in enumerate(texts):
                figure.text(0.1, 0.9 - at / 5, text, size=size)
            pdf.savefig(figure)
    assert [(each.origin["page"], each.paragraph) for each in read(tmp_path / "a.pdf")] == [
        (1, "Setting up: It takes about an hour. You will need:"),
        (1, "Setting up: You will need: Two fuses"),
        (2, "Cleaning: Brush the shelves once they are cold."),
    ]


def test_struck_words_and_soft_hyphens_are_no_part_of_a_passage(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("The kiln is ")
    paragraph.add_run("never ").font.strike = True
    paragraph.add_run("fired on Mon\xaddays.")
    document.save(tmp_path / "a.docx")
    (tmp_path / "b.md").write_text("The kiln is ~~never~~ fired on Mondays.")
    (tmp_path / "c.html").write_text("<p>The kiln is <del>never</del> fired on Mon&shy;days.")
    assert [each.paragraph for each in read(tmp_path)] == ["The kiln is fired on Mondays."] * 3


def test_a_word_file_keeps_a_fields_text_and_not_hidden_text(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("The kiln is ")
    paragraph.add_run("secretly ").font.hidden = True
    paragraph.add_run("fired on ").font.hidden = False
    day = paragraph.add_run("Mondays")
    field = docx.oxml.OxmlElement("w:fldSimple", {docx.oxml.ns.qn("w:instr"): "REF day"})
    day.element.addprevious(field)
    field.append(day.element)
    paragraph.add_run(".")
    document.save(tmp_path / "a.docx")
    assert [each.paragraph for each in read(tmp_path)] == ["The kiln is fired on Mondays."]


def test_a_damaged_word_file_is_named(tmp_path):
    (tmp_path / "a.docx").write_bytes(b"\xd0\xcf\x11\xe0 as one with a password begins")
    with pytest.raises(QGBenchError, match=r"a\.docx can't be read as a Word file"):
        read(tmp_path / "a.docx")


def test_a_folder_is_its_documents_in_order(tmp_path, caplog):
    (tmp_path / "more").mkdir()
    names = ["2.md", "10.txt", "more/1.md"]
    for name in [*names, ".hidden.md", "~$lock.docx", "old.doc"]:
        (tmp_path / name).write_text(f"This is {name} speaking.")
    found = read(tmp_path)
    assert [each.paragraph for each in found] == [f"This is {name} speaking." for name in names]
    files = [tmp_path / name for name in names]
    assert [each.origin["file"] for each in found] == [each.title for each in found]
    assert [each.title for each in found] == list(map(str, files))
    assert len({each.id for each in found}) == 3
    assert "1 file (old.doc)" in caplog.text
    assert read(files) == found


def test_a_readme_does_not_make_shards_a_folder_of_documents(tmp_path):
    (tmp_path / "README.md").write_text("These are rows.")
    write_lines(tmp_path / "part-0.jsonl", [qa("Clay is dug.", "Clay", chapter=3)])
    (found,) = read(tmp_path)
    assert (found.paragraph, found.origin) == ("Clay is dug.", {"chapter": 3})


def test_questions_say_where_they_came_from_and_skip_the_frames(tmp_path):
    (tmp_path / "a.md").write_text("# Oslo\n\n| Year | Made in Paris |\n|-|-|\n| 1904 | 40 jugs |")
    (tmp_path / "b.txt").write_text("Ingrid Olsen dug the clay.")

    def ask(passage, answer):
        return "What is meant?"

    found = list(qgbench.generate(tmp_path, ask, answers="entities"))
    assert [(each["answer"], Path(each["file"]).name, each["section"]) for each in found] == [
        ("1904", "a.md", "Oslo"),
        ("40", "a.md", "Oslo"),
        ("Ingrid Olsen", "b.txt", ""),
    ]
    (row,) = qgbench.generate([qa("Clay is dug.", "Clay", "Old?", chapter=3, output="Old?")], ask)
    assert (row["question"], row["chapter"], "Old?" in row.values()) == ("What is meant?", 3, False)
    with pytest.raises(QGBenchError, match="already holds generated questions"):
        qgbench.generate([tmp_path / "a.md", write_lines(tmp_path / "c.jsonl", [row])], ask)


@pytest.mark.slow
def test_the_command_takes_several_files(cli, smoke_run, tmp_path):
    files = [tmp_path / "a.md", tmp_path / "b.txt"]
    for file in files:
        file.write_text(f"The mill in Norway employs {len(file.name)}0 people.")
    printed = cli("generate", *files, "--model", smoke_run.folder, "--answers=entities", "--json")
    assert {each["file"] for each in json.loads(printed.stdout)["questions"]} == set(
        map(str, files)
    )


def test_a_code_in_a_table_is_asked_about(tmp_path):
    (tmp_path / "a.md").write_text(MANUAL)
    found = qgbench.generate(tmp_path / "a.md", lambda passage, answer: f"Which is {len(answer)}?")
    assert "E4" in [each["answer"] for each in found]
