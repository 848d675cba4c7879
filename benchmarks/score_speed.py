"""BLEU, METEOR and ROUGE-L from qgbench and from pycocoevalcap, each as a whole process.

python benchmarks/score_speed.py PREDICTIONS.txt REFERENCES.txt [--rounds N]
"""

import argparse
import compileall
import json
import sys
import tempfile
from pathlib import Path

from measure import Measured, measure, show

import qgbench

PEER = """
import json, sys
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
hyps, refs = ({n: [" ".join(l.split())] for n, l in enumerate(open(p))} for p in sys.argv[1:])
scores = {"bleu4": Bleu(4).compute_score(refs, hyps, verbose=0)[0][3]}
scores["meteor"] = Meteor().compute_score(refs, hyps)[0]
scores["rouge_l"] = Rouge().compute_score(refs, hyps)[0]
print(json.dumps({name: 100 * value for name, value in scores.items()}))
"""


def ours(predictions: Path, references: Path) -> Measured:
    command = ["score", predictions, "--references", references, "--json"]
    return measure(sys.executable, "-m", "qgbench", *command)


def tenfold(path: Path, target: Path) -> Path:
    """Each copy ends in a word of its own, so that no work can be shared between copies."""
    lines = [line.split()[:-1] for line in path.read_text().split("\n") if line]
    target.write_text("".join(" ".join([*w, f"q{n}\n"]) for n in range(10) for w in lines))
    return target


def middle(runs: list[Measured]) -> Measured:
    return sorted(runs)[len(runs) // 2]


def main(predictions: Path, references: Path, rounds: int) -> None:
    compileall.compile_dir(Path(qgbench.__file__).parent, quiet=1)  # as pip did for the peer
    expected = json.loads(ours(predictions, references).output)  # also builds METEOR's index
    theirs, own = [], []
    for _ in range(rounds):
        theirs.append(measure(sys.executable, "-c", PEER, predictions, references))
        own.append(ours(predictions, references))
    with tempfile.TemporaryDirectory() as folder:
        large = ours(
            tenfold(predictions, Path(folder, "hyps")), tenfold(references, Path(folder, "refs"))
        )
    sides = {"pycocoevalcap": middle(theirs), "qgbench": middle(own)}
    show(f"Scoring {expected['rows']:,} rows", sides, large)
    for name, value in json.loads(theirs[0].output).items():
        print(f"  {name}: {expected['protocols']['row'][name]:.4f}, pycocoevalcap {value:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("references", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    main(**vars(parser.parse_args()))
