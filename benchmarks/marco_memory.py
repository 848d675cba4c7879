"""The memory that `prepare` needs for a generated 1 GB file in MS MARCO v2.1's column layout.

python benchmarks/marco_memory.py
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from measure import measure

QUERIES = 240_000
ANSWERED = 10  # one query in this many has a span for an answer; annotating all would take long
WORDS = "river stone market winter engine harbour copper village signal garden was near the".split()


def write_columns(path: Path, queries: int) -> None:
    draw = random.Random(0)
    filler = [" ".join(draw.choices(WORDS, k=18)).capitalize() + "." for _ in range(1000)]

    def passages(n: int) -> list[dict[str, object]]:
        texts = [f"Item {n} is code{n}. " + " ".join(draw.choices(filler, k=3)) for _ in range(10)]
        return [
            {"is_selected": int(at == 3), "passage_text": text, "url": "https://example.org"}
            for at, text in enumerate(texts)
        ]

    columns = {
        "answers": lambda n: ["No Answer Present." if n % ANSWERED else f"code{n}"],
        "passages": passages,
        "query": lambda n: f"what is item {n}",
        "query_id": lambda n: n,
        "query_type": lambda n: "ENTITY",
        "wellFormedAnswers": lambda n: "[]",
    }
    keys = sorted(map(str, range(queries)))
    with path.open("w") as out:
        for number, (name, value) in enumerate(columns.items()):
            out.write(f'{"}, " if number else "{"}"{name}": {{')
            for at, key in enumerate(keys):
                out.write(f'{", " if at else ""}"{key}": {json.dumps(value(int(key)))}')
        out.write("}}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        train, dev = Path(folder, "train_v2.1.json"), Path(folder, "dev_v2.1.json")
        write_columns(train, QUERIES)
        size = train.stat().st_size
        write_columns(dev, 1000)
        command = [
            "prepare",
            "marco-v2",
            "--source",
            folder,
            "--out",
            Path(folder, "out"),
            "--json",
        ]
        run = measure(sys.executable, "-m", "qgbench", *command)
    split = json.loads(run.output)["splits"]["train"]
    print(f"{size / 1e9:.2f} GB: {split['rows']:,} rows kept, dropped {split['dropped']}")
    print(f"{run.seconds:.0f} s, {run.megabytes:.0f} MB")
