import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from snowballstemmer.english_stemmer import EnglishStemmer

from qgbench.io.streams import read_lines
from qgbench.metrics.meteor import paraphrases
from qgbench.metrics.meteor.counts import Meteor
from qgbench.metrics.meteor.lexicon import _wordnet, meteor_folder
from qgbench.metrics.meteor.stems import stem
from qgbench.metrics.meteor.words import meteor_words
from qgbench.metrics.metric import Segment
from tests.helpers import missing, python, wait_for


@pytest.fixture(scope="module")
def jar():
    """Scores a segment with the real METEOR 1.5."""
    if not shutil.which("java"):
        missing("no Java for the jar")
    command = "java -Xmx2G -Dfile.encoding=UTF-8 -jar meteor-1.5.jar - - -stdio -l en -norm".split()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8", "bufsize": 1}
    with subprocess.Popen(command, cwd=meteor_folder(), **pipes) as process:

        def ask(*fields):
            process.stdin.write(" ||| ".join(fields) + "\n")
            return process.stdout.readline().strip()

        def score(segment):
            ask("EVAL", ask("SCORE", *segment.references, segment.prediction))
            return float(process.stdout.readline())

        yield score


def ours(segments):
    return Meteor().formula(Meteor().count(segments))["meteor"] / 100


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The U.S. won in 1990–95, didn't it?", "the us won in 1990 - 95 , didn 't it ?"),
        (
            "Mr. Aho's well-known ``No. 5'' cost 1,000...",
            'mr. aho \'s well known " no. 5 " cost 1,000 ...',
        ),
        ("It ended. Then it began.", "it ended . then it began ."),
    ],
)
def test_words(text, words):
    assert meteor_words(text) == words.split()


def test_rows_of_real_systems_equal_the_jar(real, jar):
    def lines(path):
        return [" ".join(line.split()) for line in read_lines(path)]

    references = [(line,) for line in lines(real / "du" / "tgt-test.txt")]
    files = sorted((real / "outputs").glob("*.txt"))
    segments = [
        Segment(*pair) for file in files for pair in zip(lines(file), references, strict=True)
    ]
    equal = np.abs(ours(segments) - list(map(jar, segments))) < 1e-6
    assert len(equal) == 5 * 11_877
    assert [segments[row] for row in np.flatnonzero(~equal)] == []


WORDS = """the the a of in is was are what who how many much number large big largest city cities
town towns began start started starting went go died death passed away united states U.S. US us
America car automobile café Café naïve Ærø Москва 北京 don't it's 1990s 1990's 1,000 3.5 well-known
well known No. no. Mr. e.g. 5 quantization quantize as a result because due to""".split()
MARKS = [*".,?!'\"`-–—()$%’‘“”×", "...", "--", "''", ",,"]
generated = st.lists(
    st.tuples(st.sampled_from(WORDS + MARKS), st.sampled_from([" ", " ", " ", ""])).map("".join),
    min_size=1,
    max_size=16,
).map(lambda parts: "".join(parts).strip())
generated_segments = st.builds(
    Segment, generated, st.lists(generated, min_size=1, max_size=3).map(tuple)
)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(generated_segments, min_size=1, max_size=6))
def test_generated_sentences_equal_the_jar(jar, segments):
    assert ours(segments) == pytest.approx(list(map(jar, segments)), abs=1e-6)


@pytest.mark.slow
def test_long_repetitive_sentences_equal_the_jar(jar):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS[:22], size)) for size in random.integers(1, 150, 60)]
    segments = [Segment(a, (b,)) for a, b in zip(texts[::2], texts[1::2], strict=True)]
    segments.append(Segment(" ".join(["the"] * 1000), ("what is the name of the city ?",)))
    assert ours(segments) == pytest.approx(list(map(jar, segments)), abs=1e-6)


def test_a_changed_index_is_built_again(private_home, tmp_path, monkeypatch):
    expected = ours([Segment("he passed away", ("he died",))])
    monkeypatch.setenv("QGBENCH_HOME", str(empty_home := tmp_path))
    sound = np.load(private_home / "meteor" / "paraphrases-v1.npy")
    damaged = sound.copy()
    damaged[1 << 22 : 1 << 23] = 0
    (empty_home / "meteor").mkdir(parents=True)
    np.save(empty_home / "meteor" / "paraphrases-v1.npy", damaged)
    monkeypatch.setattr(paraphrases, "_build", lambda _: sound)
    assert ours([Segment("he passed away", ("he died",))]) == expected
    assert np.array_equal(np.load(empty_home / "meteor" / "paraphrases-v1.npy"), sound)


ENDINGS = """s es ed ing ied ies ly edly ingly eed 's ' 's' e y l ll ness ful al er ion ative ogi li
ation ational ize ement sses us at bl ence iti""".split()


@settings(max_examples=500)
@given(st.text("aeiouybdglnstwé'", max_size=6), st.lists(st.sampled_from(ENDINGS), max_size=3))
def test_made_up_words_have_snowballs_stems(start, endings):
    word = "".join([start, *endings])
    assert stem(word) == EnglishStemmer().stemWord(word)


def test_wordnets_words_have_snowballs_stems():
    table, irregular = _wordnet()
    words = [*list(table)[::10], *irregular, "generously", "communism", "skies", "innings", "news"]
    assert list(map(stem, words)) == EnglishStemmer().stemWords(words)


@pytest.mark.slow
def test_the_index_survives_damage_a_kill_and_a_race(private_home, tmp_path, monkeypatch):
    expected = 100 * ours([Segment("he passed away", ("he died",))])[0]
    monkeypatch.setenv("QGBENCH_HOME", str(tmp_path))
    # Building takes a minute and was done above, so a pause and a copy stand in for it.
    code = f"""
import logging, time, numpy, qgbench
from qgbench.metrics.meteor import paraphrases

def build(table):
    time.sleep(4)
    return numpy.load({str(private_home / "meteor" / "paraphrases-v1.npy")!r})

paraphrases._build = build
logging.basicConfig(level="INFO")
print(qgbench.score(["he passed away"], ["he died"]).protocols["row"].meteor)
"""
    index = tmp_path / "meteor" / "paraphrases-v1.npy"
    index.parent.mkdir(parents=True)
    index.write_bytes(b"\x93NUMPY cut short")

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", code], **pipes)

    with start() as killed:
        wait_for(lambda: "Indexing" in killed.stderr.readline())
        killed.kill()
    results = [process.communicate() for process in [start(), start()]]
    assert sum("Indexing" in log for _, log in results) == 1
    assert [float(score) for score, _ in results] == [expected] * 2
    assert expected > 60
    assert "Indexing" not in python(code).stderr
