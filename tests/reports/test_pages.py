"""The HTML pages, in headless Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

import qgbench
from qgbench.io.files import bundled
from tests.helpers import MARKUP, missing, one_split_recipe, qa, write_lines

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        missing("chromium isn't on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file, and afterwards requires that it loaded only our own and ran no stray markup."""
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def go(path):
        page.goto(path.as_uri())
        return page

    yield go
    assert faults == []
    assert all(
        url.startswith("file:") and url.endswith((".html", "page.css", "page.js"))
        for url in requests
    )
    assert page.locator("img, b").count() == 0
    assert page.title().startswith("qgbench")
    page.close()


def names(table):
    return table.locator("tbody td:first-child").all_inner_texts()


def test_the_leaderboard_sorts_and_switches(visit, board):
    page = visit(board / "sample/index.html")
    table, best_first = page.locator("table:visible").first, ["pointer-wt.smoke.seed1", "plain †"]
    assert names(table) == best_first
    for column, expected in [("BLEU-4", 1), ("BLEU-4", -1), ("system", -1), ("system", 1)]:
        table.get_by_role("button", name=column).click()
        assert names(table) == best_first[::expected]
    assert "protocol:row" in page.inner_text("main")
    page.select_option("#protocol", "sentence-first")
    assert "protocol:sentence-first" in page.inner_text("main")
    assert "protocol:row" not in page.inner_text("main")
    assert MARKUP in page.inner_text("main")
    assert page.locator(".chart").count() == 2


def test_a_comparison_searches_its_examples(cli, visit, smoke_run, sample, plain, tmp_path):
    files = [smoke_run.folder / "predictions.jsonl", plain.rename(tmp_path / "<b>.jsonl")]
    cli("compare", *files, "--data", sample, "--html", tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator("article").count() == 25
    page.click("#more")
    assert page.locator("mark").all_inner_texts() == qgbench.load(sample, "test").answer.tolist()
    assert page.locator("#more").is_hidden()
    page.fill("#search", "ONERROR bold")
    assert page.inner_text("#count") == "1 of 48 rows"
    assert MARKUP in page.inner_text("article")
    assert page.locator("mark.found").all_inner_texts() == ["onerror", "bold"]
    for absent in ("sample-6", "nerror", "(["):  # an id, the middle of a word, a pattern
        page.fill("#search", absent)
        assert page.inner_text("#count") == "0 of 48 rows"
    assert "p = 0.031" in page.locator("table:visible").first.inner_text()


def test_the_answer_is_highlighted_at_its_offset(cli, visit, tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [qa("So. 🎨 art is art.", "art", answer_start=13)])
    (file := tmp_path / "system.txt").write_text("What?")
    options = ["--data", one_split_recipe(rows), "--html"]
    cli("compare", file, file, *options, tmp_path / "page.html")
    assert visit(tmp_path / "page.html").inner_html("article p").endswith("is <mark>art</mark>.")
    cli("compare", file, file, *options, tmp_path / "page.html")
    cli("compare", file, file, *options, file, status=1)
    assert file.read_text() == "What?"


def test_a_comparison_sorts_and_filters_by_score(cli, visit, tiny, gold, tmp_path):
    for name, changes in {"a": {"a": "Why?"}, "b": {"b": "In which year?", "c": "No."}}.items():
        (tmp_path / name).write_text(json.dumps(gold | changes))
    cli("compare", tmp_path / "a", tmp_path / "b", "--data", tiny, "--html", tmp_path / "page.html")
    page = visit(tmp_path / "page.html")

    def ids():
        return "".join(page.locator("article > small").all_inner_texts())

    assert "ROUGE-L 100" in page.locator(".scores").nth(1).inner_text()
    page.select_option("#metric", "ROUGE-L")
    page.select_option("#system", "b minus a")
    page.select_option("#order", "lowest first")
    assert ids() == "cba"
    page.fill("#most", "0")
    assert ids() == "cb"
    page.select_option("#group", "answer-length: 1")
    assert ids() == "b"


def test_the_leaderboard_fits_a_phone(browser, board):
    with browser.new_page(viewport={"width": 360, "height": 640}) as page:
        page.goto((board / "index.html").as_uri())
        assert "pointer-wt.smoke (sample)" in names(page.locator("table:visible").first)
        for link in ("sample", "All data sets"):
            page.get_by_role("link", name=link).click()
            page.wait_for_load_state()  # a click doesn't wait for the style sheet
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.title() == "qgbench: Leaderboard"


def test_the_address_keeps_the_protocol_and_the_sort(visit, board):
    page = visit(board / "sample/index.html")

    def shown():
        table = page.locator("table:visible").first
        protocol = page.locator("main > div[data-protocol]:visible").get_attribute("data-protocol")
        return page.input_value("#protocol"), protocol, names(table)[0]

    page.select_option("#protocol", "sentence-last")
    assert "Du et al." in page.locator(".meaning:visible").inner_text()
    page.locator("table:visible").first.get_by_role("button", name="system").click()
    chosen = ("sentence-last", "sentence-last", "plain †")
    assert shown() == chosen
    assert page.url.endswith("#protocol=sentence-last&sort=system&order=ascending")
    page.get_by_role("link", name="All data sets").click()
    assert shown() == ("sentence-last", "sentence-last", "pointer-wt.smoke (sample)")
    page.go_back()
    assert shown() == chosen
    page.reload()
    assert shown() == chosen


def test_the_first_click_puts_the_best_first(visit, board):
    table = visit(board / "sample/index.html").locator("table:visible").first
    for column in ("rank", "METEOR"):
        table.get_by_role("button", name=column).click()
        assert names(table)[0] == "pointer-wt.smoke.seed1"
    table.get_by_role("button", name="inclusion").click()
    assert table.locator("th[aria-sort=ascending]").inner_text() == "inclusion"


def test_a_rank_opens_to_its_tests_and_a_name_to_its_page(visit, board):
    page = visit(board / "sample/index.html")
    table = page.locator("table:visible").first
    assert "Beaten by" not in table.inner_text()
    table.locator("summary").last.click()
    assert "Beaten by pointer-wt.smoke.seed1, p = 0.031" in table.inner_text()
    table.get_by_role("link", name="pointer-wt.smoke.seed1").click()
    command = "qgbench run-baseline pointer-wt --data sample --preset smoke --seed 1"
    assert page.locator("pre").first.inner_text() == command
    for part in ("hardware", "question type (row)", "sample-67-", "learning_rate"):
        assert part in page.inner_text("main")
    page.get_by_role("link", name="plain †").click()
    assert MARKUP in page.inner_text("main")


def test_a_name_stays_in_view_on_a_phone(browser):
    with browser.new_page(viewport={"width": 360, "height": 640}) as page:
        page.goto((bundled("leaderboard") / "squad/index.html").as_uri())
        scroller = page.locator(".scroll:visible").first
        name = scroller.locator("tbody td").first
        before = name.bounding_box()
        assert scroller.evaluate("box => { box.scrollLeft = 9999; return box.scrollLeft }") > 100
        assert name.bounding_box() == pytest.approx(before, abs=1)
        assert before["width"] < 180


def test_no_column_is_cut_off_on_a_laptop(browser):
    board = bundled("leaderboard")
    files = [board / "index.html", *board.glob("*/index.html"), *board.glob("squad/unilm*/*.html")]
    overflow = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        for file in files:
            for protocol in ("row", "sentence-last"):
                page.goto(f"{file.as_uri()}#protocol={protocol}")
                assert page.locator(".scroll:visible").evaluate_all(overflow) == 0, file
