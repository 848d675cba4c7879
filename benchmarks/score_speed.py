"""BLEU, METEOR and ROUGE-L from qgbench and from pycocoevalcap, each as a whole process.

python benchmarks/score_speed.py PREDICTIONS.txt REFERENCES.txt
"""

import compileall
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import Measured, measure

import qgbench

ROUNDS = 3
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


def main(predictions: Path, references: Path) -> None:
    compileall.compile_dir(Path(qgbench.__file__).parent, quiet=1)  # as pip did for the peer
    expected = json.loads(ours(predictions, references).output)  # also builds METEOR's index
    runs: dict[str, list[Measured]] = {"pycocoevalcap": [], "qgbench": [], "qgbench, 10× rows": []}
    with tempfile.TemporaryDirectory() as folder:
        large = (
            tenfold(predictions, Path(folder, "hyps")),
            tenfold(references, Path(folder, "refs")),
        )
        for _ in range(ROUNDS):
            runs["pycocoevalcap"].append(
                measure(sys.executable, "-c", PEER, predictions, references)
            )
            runs["qgbench"].append(ours(predictions, references))
            runs["qgbench, 10× rows"].append(ours(*large))
    for name, value in json.loads(runs["pycocoevalcap"][0].output).items():
        print(f"{name}: {expected['protocols']['row'][name]:.4f}, pycocoevalcap {value:.4f}")
    peer, own, large = seconds = [median(run.seconds for run in each) for each in runs.values()]
    for (name, each), middle in zip(runs.items(), seconds, strict=True):
        print(f"{name:18} {middle:6.2f} s {max(run.megabytes for run in each):6.0f} MB")
    print(f"{expected['rows']:,} rows: {peer / own:.1f}× as fast; 10× rows take {large / own:.1f}×")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
