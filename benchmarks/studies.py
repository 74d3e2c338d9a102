"""Studies of the default recipe, on development data. Each prints a table of the docs.

    python benchmarks/studies.py DATA [steps] [annotations] [text] [million]

Each finished run is kept under --runs, so a second call with the same code only runs what is missing.
"""

import argparse
import random
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from accuracy import score, spacy_entities
from cache import code_folder
from cache import kept as kept_at
from stopwatch import fresh, peak
from tasks import TASKS

import lexspan
from lexspan.training.labelling.boundaries import TieBoosts
from lexspan.training.labelling.labeller import Labeller
from lexspan.training.networks.learners import Distiller
from lexspan.training.recipes import default as default_recipe

# The labeller or the learner of each row of the steps' table.
WITHOUT = {
    "nothing": {},
    "phrase scores": {"labeller": Labeller(boldness=1e-9)},
    "name-like and habitual ties": {"labeller": Labeller(ties=TieBoosts(namelike=0, habitual=0))},
    "doubts": {"labeller": Labeller(doubting=False)},
    "the teacher": {"labeller": Labeller(teaching=False)},
    "hints": {"learner": Distiller(hint_weight=0)},
}
STEP_TASKS = ("cdr-core", "cdr-short", "ncbi-open")
ANNOTATED = (0, 10, 50, 500)
SPACY_UPDATES = {10: 100, 50: 250, 500: 1000}  # of four abstracts each


@cache
def splits(task):
    return TASKS[task].splits(args.data, development=True)


def kept(name, measure, *arguments):
    return kept_at(args.runs / "studies" / f"{name}.json", partial(measure, *arguments))


def trained(task, raw=None, annotated=0, listed=True, changes=None):
    """F1, with and without abbreviations, from the first `raw` documents, of which some are annotated."""
    learn, gold = splits(task)
    inputs = {"terms": TASKS[task].terms(args.data), "texts": [d.text for d in learn[:raw]]} if listed else {}
    recipe = replace(default_recipe.RECIPE, run=partial(default_recipe.run, **changes or {}))
    tagger = lexspan.train(**inputs, annotations=learn[:annotated] or None, recipe=recipe)
    scores = []
    for tagger.decoder.contextual in (True, False):
        scores.append(score(gold, tagger.pipe(d.text for d in gold))["f1"])
    return scores


def default(task):
    return kept(f"{task}-nothing", trained, task)


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for name, values in rows:
        print(f"| {name} | {' | '.join('' if x is None else f'{x:.1f}' for x in values)} |", flush=True)


def steps():
    def rows():
        for name, changes in WITHOUT.items():
            yield (
                name,
                [kept(f"{task}-{name}", trained, task, None, 0, True, changes)[0] for task in STEP_TASKS],
            )
        yield "abbreviations when tagging", [default(task)[1] for task in STEP_TASKS]

    table(["left out", *STEP_TASKS], rows())


def annotations():
    from matplotlib.figure import Figure

    learn, gold = splits("cdr-core")

    def spacy(count):
        folder = args.runs / "studies" / f"spacy-{count}"
        found = fresh(
            spacy_entities, learn[:count], "en", SPACY_UPDATES[count], [d.text for d in gold], folder
        )
        return [score(gold, found)["f1"]]

    def curve(name, start, measure):
        return [start, *(kept(f"{name}-{count}", measure, count)[0] for count in ANNOTATED[1:])]

    curves = {
        "lexspan, with the core list": curve(
            "both", default("cdr-core")[0], lambda n: trained("cdr-core", None, n)
        ),
        "lexspan, annotations alone": curve("alone", None, lambda n: trained("cdr-core", None, n, False)),
        "spaCy, annotations alone": curve("spacy", None, spacy),
    }
    table(["annotated abstracts", *map(str, ANNOTATED)], curves.items())
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, scores), style in zip(curves.items(), ("o-", "s-", "^--"), strict=True):
        axes.plot(list(map(str, ANNOTATED)), scores, style, label=name)
    axes.set(xlabel="annotated abstracts", ylabel="F1 on BC5CDR's development set")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(args.runs / "annotations.png", dpi=120)


def text():
    def row(task):
        return [
            *(kept(f"{task}-raw-{raw}", trained, task, raw)[0] for raw in (60, 125, 250)),
            default(task)[0],
        ]

    table(["raw abstracts", "60", "125", "250", "500"], ((task, row(task)) for task in STEP_TASKS[:2]))


def from_a_million(terms, learn, gold):
    """Each document is two random comments, so the text is large though it has nothing new."""
    chance, began = random.Random(0), time.perf_counter()
    texts = (" ".join(d.text for d in chance.choices(learn, k=2)) for _ in range(1_000_000))
    tagger = lexspan.train(terms, texts)
    return time.perf_counter() - began, peak(), score(gold, tagger.pipe(d.text for d in gold))["f1"]


def million():
    inputs = TASKS["reddit"].terms(args.data), *splits("reddit")
    rows = [("a million", kept("million", fresh, from_a_million, *inputs))]
    table(
        ["reddit's documents", "seconds on one core", "peak MB", "F1"],
        [("its own", [None, None, default("reddit")[0]]), *rows],
    )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (steps, annotations, text, million)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora and term lists")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"{', '.join(studies)} (default: all)")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    args = parser.parse_intermixed_args()
    args.runs = code_folder(args.runs)
    for name in args.studies or studies:
        studies[name]()
