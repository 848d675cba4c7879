"""Writes recipes/sample.json from model-written templates. Every place in it is invented."""

import json
import random
import re
from pathlib import Path

ARTICLES = 72
STARTS = "Alder Bram Cold Dun Elm Fen Glen Har Ivy Kel Lang Mar Nor Oak Pen Red Sal Thorn".split()
ENDS = "wick moor holt combe stead mere garth thorpe".split()
WORDS = {
    "goods": ["wool", "timber", "salt", "apples", "cheese", "copper", "barley", "glass"],
    "building": ["bridge", "library", "lighthouse", "theatre", "mill", "school"],
    "material": ["granite", "oak", "red brick", "white limestone", "iron"],
    "workers": ["sailors", "weavers", "monks", "miners", "farmers", "traders"],
    "disaster": ["flood", "fire", "storm", "landslide"],
    "direction": ["northern", "southern", "eastern", "western"],
    "animals": ["otters", "herons", "seals", "wild ponies", "owls"],
    "season": ["spring", "summer", "autumn", "winter"],
    "cause": ["the harbour froze", "the roof collapsed", "the money ran out", "the river dried up"],
}
# Each paragraph takes one sentence from each group. A sentence has two answers. Each can be
# asked about in three ways, so that no model can know which the reference is.
SENTENCES = [
    [
        (
            "{town} was founded in {year} by {workers}.",
            {
                "year": [
                    "When was {town} founded?",
                    "In what year was {town} founded?",
                    "When did {workers} found {town}?",
                ],
                "workers": [
                    "Who founded {town}?",
                    "Who founded {town} in {year}?",
                    "By whom was {town} founded?",
                ],
            },
        ),
        (
            "{town} lies on the {direction} coast of {region} and has {people} residents.",
            {
                "region": [
                    "Where does {town} lie?",
                    "On the {direction} coast of what does {town} lie?",
                    "Where is {town}?",
                ],
                "people": [
                    "How many residents does {town} have?",
                    "How many people live in {town}?",
                    "What is the population of {town}?",
                ],
            },
        ),
    ],
    [
        (
            "The {company} built a {building} of {material} in the town.",
            {
                "company": [
                    "Who built the {building}?",
                    "Who built a {building} of {material}?",
                    "Which firm built the {building}?",
                ],
                "material": [
                    "What is the {building} built of?",
                    "What did the {company} use for the {building}?",
                    "Of what material is the {building}?",
                ],
            },
        ),
        (
            "In {later}, a {disaster} destroyed the old {building}.",
            {
                "later": [
                    "When was the old {building} destroyed?",
                    "When did a {disaster} destroy the old {building}?",
                    "In what year was the {building} lost?",
                ],
                "disaster": [
                    "What destroyed the old {building}?",
                    "What destroyed the {building} in {later}?",
                    "How was the old {building} destroyed?",
                ],
            },
        ),
    ],
    [
        (
            "Merchants from {town} sell {goods} in {region}.",
            {
                "goods": [
                    "What do merchants from {town} sell?",
                    "What do merchants sell in {region}?",
                    "Which goods come from {town}?",
                ],
                "region": [
                    "Where do merchants sell {goods}?",
                    "Where do merchants from {town} sell {goods}?",
                    "In which region is {goods} sold?",
                ],
            },
        ),
        (
            "The {company} employed {count} {workers} until it closed because {cause}.",
            {
                "count": [
                    "How many {workers} did the {company} employ?",
                    "How many {workers} worked for the firm?",
                    "How many people did the {company} employ?",
                ],
                "cause": [
                    "Why did the {company} close?",
                    "Why did the firm close?",
                    "What made the {company} close?",
                ],
            },
        ),
    ],
    [
        (
            "Every {season}, {animals} gather on the {direction} shore.",
            {
                "season": [
                    "In which season do {animals} gather?",
                    "When do {animals} gather on the {direction} shore?",
                    "When do {animals} gather?",
                ],
                "animals": [
                    "Which animals gather on the {direction} shore?",
                    "What gathers on the shore every {season}?",
                    "Which animals gather every {season}?",
                ],
            },
        ),
        (
            "The largest {building} in {region} attracts {people} visitors each {season}.",
            {
                "people": [
                    "How many visitors does the largest {building} attract?",
                    "How many people visit the {building} each {season}?",
                    "How many visitors come each {season}?",
                ],
                "region": [
                    "Where is the largest {building}?",
                    "Where does the {building} attract {people} visitors?",
                    "In which region is the largest {building}?",
                ],
            },
        ),
    ],
]


def article(number: int, town: str, other: str, draw: random.Random) -> dict[str, object]:
    facts = {name: draw.choice(words) for name, words in WORDS.items()} | {
        "town": town,
        "region": f"{other} {draw.choice(['County', 'Island', 'Valley'])}",
        "company": f"{town} {draw.choice(['Trading', 'Railway', 'Mining'])} Company",
        "year": str(draw.randrange(1400, 1750)),
        "later": str(draw.randrange(1780, 1990)),
        "people": f"{draw.randrange(12, 900) * 100:,}",
        "count": str(draw.randrange(20, 400)),
    }
    context, qas = "", []
    for group in SENTENCES:
        sentence, questions = draw.choice(group)
        for name, ways in questions.items():
            question = random.Random(f"{number} {len(qas)}").choices(ways, [2, 1, 1])[0]
            before = re.split(f"{{{name}}}", sentence)[0].format(**facts)
            qas.append(
                {
                    "id": f"sample-{number}-{len(qas) + 1}",
                    "question": question.format(**facts),
                    "answers": [{"text": facts[name], "answer_start": len(context + before)}],
                }
            )
        context += sentence.format(**facts) + " "
    return {"title": town, "paragraphs": [{"context": context.strip(), "qas": qas}]}


if __name__ == "__main__":
    draw = random.Random(0)
    names = draw.sample([start + end for start in STARTS for end in ENDS], 2 * ARTICLES)
    articles = [article(n + 1, names[n], names[-n - 1], draw) for n in range(ARTICLES)]
    lines = ",\n".join(map(json.dumps, articles))
    target = Path(__file__).parent.parent / "recipes" / "sample.json"
    target.write_text(f'{{"version": "1.1", "data": [\n{lines}\n]}}\n')
