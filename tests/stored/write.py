"""Write stored sample models, and the mentions that they give, with the lexspan that is importable.

    python tests/stored/write.py ENCODER tests/stored/format-N

ENCODER is the folder of a tiny encoder, such as the tests' `encoder` fixture makes. Run this once, when
format N is released. The samples are never written again.
"""

import json
import sys
from pathlib import Path

import lexspan

EXAMPLES = Path(__file__).parents[2] / "examples"
TERMS = [
    ("sertraline", "Drug", "D020280", "Sertraline"),
    ("ibuprofen", "Drug", "D007052", "Ibuprofen"),
    ("nausea", "Symptom"),
    ("back pain", "Symptom"),
]
QUICK = {"epochs": 5, "rate": 2e-3, "head_rate": 1e-2, "batch": 8, "dropout": 0, "encoder_dropout": False}


def write(tagger, texts, folder):
    tagger.save(folder)
    mentions = {
        text: [[e.start, e.end, e.label, e.source, e.concept, e.score] for e in tagger(text)]
        for text in texts
    }
    lines = ",\n".join(f"{json.dumps(text)}: {json.dumps(found)}" for text, found in mentions.items())
    folder.with_suffix(".json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def main(encoder, target):
    lines = (EXAMPLES / "notes.jsonl").read_text(encoding="utf-8").splitlines()
    notes = [json.loads(line)["text"] for line in lines]
    tagger = lexspan.train([EXAMPLES / "terms.csv", *TERMS], notes[:120], exclude=["cough"], encoder=encoder)
    write(tagger, [*notes[:6], *notes[120:150]], target / "default")

    # So few distinct words that a random encoder learns them.
    names, fillers = [term[0] for term in TERMS], ["and", "with", "the", "after", "my"]
    texts = [f"I {a} {name} {b} it." for name in names for a in fillers for b in fillers]
    gold = [lexspan.Document(text, entities=lexspan.Matcher(TERMS)(text)) for text in texts]
    recipes = {
        "transformer": {"annotations": gold, "terms": TERMS, "settings": {"epochs": 30, "rate": 3e-3}},
        "distant": {"terms": TERMS, "texts": texts, "settings": QUICK | {"rounds": 1}},
        "bert-span": {"annotations": gold, "settings": QUICK},
        "crf": {"annotations": gold, "settings": QUICK},
        "dictionary": {"terms": TERMS},
    }
    for recipe, inputs in recipes.items():
        write(lexspan.train(**inputs, recipe=recipe, encoder=encoder), texts[::21], target / recipe)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
