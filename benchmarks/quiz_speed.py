"""A quiz of ten questions as a whole process, or wrong options alone.

    python benchmarks/quiz_speed.py quiz [--words N] [--earlier CHECKOUT]
    python benchmarks/quiz_speed.py options [--words N] [--earlier CHECKOUT]
    python benchmarks/quiz_speed.py candidates [--words N]

It needs `qgbench prepare squad`, whose dev paragraphs are the text, and the models downloaded. For
`options`, a function writes the questions, and every key phrase gets three wrong options.
`candidates` is the part of that which searches the document: no model ranks or checks them.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import importing_from, measure, measure_work, report_work, show

import qgbench


def text_of(words):
    kept = []
    for paragraph in qgbench.load("squad", "dev")["paragraph"].unique():
        kept.append(" ".join(paragraph.split()))
        words -= len(paragraph.split())
        if words <= 0:
            return "\n\n".join(kept)
    raise SystemExit("The dev split has fewer words than that.")


def quiz(page, **options):
    command = ["generate", page, "--limit", 10, "--distractors", 3]
    whole = measure(sys.executable, "-m", "qgbench", *command, cwd=page.parent, **options)
    return whole._replace(output=len(whole.output.splitlines()))


def wrong_options(page, **options):
    return measure_work(sys.executable, __file__, "--work", "options", page, **options)


def candidates(page, **options):
    return measure_work(sys.executable, __file__, "--work", "candidates", page, **options)


def search_for_candidates(page):
    from qgbench.annotate.taggers import load_tagger
    from qgbench.generation.distractors import OptionPool
    from qgbench.generation.phrases import find_phrases
    from qgbench.generation.sameness import stems

    tagger = load_tagger("spacy")
    paragraphs = Path(page).read_text(encoding="utf-8").split("\n\n")
    phrases = {paragraph: find_phrases(paragraph, tagger) for paragraph in paragraphs}

    def search():
        pool = OptionPool(phrases)
        answers = [(text, answer) for text, own in phrases.items() for answer in own[:5]]
        for text, answer in answers:
            question = {"context": text, "question": text[slice(*answer.sentence)]}
            for option in list(pool.alike(answer, question))[:3]:
                pool.evidence.about(stems(option), question, False)
        return len(answers)

    report_work(search)


def make_options(page):
    paragraphs = Path(page).read_text(encoding="utf-8").split("\n\n")

    def ask(passage, answer):
        return f"What has the number {int.from_bytes(answer.encode()) % 999_983}?"

    def count(some):
        return len(list(qgbench.generate(some, ask, answers="key-phrases", distractors=3)))

    count(paragraphs[:1])  # loads the models
    report_work(lambda: count(paragraphs))


def main(job, words, earlier):
    def run(size, checkout):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.txt")
            page.write_text(text_of(size), encoding="utf-8")
            return JOBS[job](page, env=importing_from(checkout))

    here = Path(qgbench.__file__).parents[1]
    sides = {"the earlier qgbench": run(words, earlier)} if earlier else {}
    sides["qgbench"] = run(words, here)
    tenfold = run(10 * words, here)
    show(f"{job} from {words:,} words", sides, tenfold)
    print("  Questions:", ", ".join(f"{side.output:,}" for side in [*sides.values(), tenfold]))


JOBS = {"quiz": quiz, "options": wrong_options, "candidates": candidates}
WORK = {"options": make_options, "candidates": search_for_candidates}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        WORK[sys.argv[2]](sys.argv[3])
    else:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("job", choices=JOBS)
        parser.add_argument("--words", type=int, default=1000)
        parser.add_argument("--earlier", type=Path)
        main(**vars(parser.parse_args()))
