"""Studies of the default recipe, on development data. Each prints a table.

    python benchmarks/studies.py DATA [steps] [annotations] [text] [million]

Each finished run is kept under --runs, so a second call with the same code only runs what is missing.
"""

import argparse
import random
import statistics
import sys
import time
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from accuracy import memory_of, score, spacy_entities
from cache import code_folder
from cache import kept as kept_at
from stopwatch import fresh, peak
from tasks import SUITE, TASKS

import lexspan
from lexspan.errors import refuse
from lexspan.tagging.decoding import Decoder
from lexspan.training.data.inputs import read_inputs
from lexspan.training.data.language import default_encoder
from lexspan.training.job import Job
from lexspan.training.labelling.boundaries import TieWeights
from lexspan.training.labelling.chances import UnlistedWeights
from lexspan.training.labelling.labeller import Labeller
from lexspan.training.labelling.weak import WeakLabeller

UNTAUGHT = Labeller(teacher=None)
QUICK_ENCODERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    None: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
STEP_CHARACTERS = 150_000  # of the training split, and half as many of the development split


def without(**changes):
    return replace(UNTAUGHT, weak=WeakLabeller(**changes))


STEPS = {
    "the labels, with the teacher": Labeller(),
    "without the teacher": UNTAUGHT,
    "and no unlisted names": without(unlisted=UnlistedWeights(always=-100)),
    "and no growing of matches": without(growing=False),
    "and no ties from capitals": without(ties=TieWeights(capitals=0, capitals_of_one_label=0, one_capital=0)),
    "and no habit of capitals": without(
        unlisted=UnlistedWeights(capitalised=0, uncapitalised=0, capitals_mark_names=0)
    ),
}
QUICK = "and the quick encoder"
ANNOTATED = (0, 10, 50, 500)
SPACY_UPDATES = {10: 100, 50: 250, 500: 1000}  # of four abstracts each


@cache
def splits(task):
    return TASKS[task].splits(args.data, development=True)


def kept(name, measure, *arguments):
    return kept_at(args.runs / "studies" / f"{name}.json", partial(measure, *arguments))


def trained(task, raw=None, annotated=0, listed=True):
    """F1 from the first `raw` documents, of which some are annotated."""
    learn, gold = splits(task)
    inputs = {"terms": TASKS[task].terms(args.data), "texts": [d.text for d in learn[:raw]]} if listed else {}
    tagger = lexspan.train(
        **inputs, annotations=learn[:annotated] or None, memory=memory_of(TASKS[task].corpus)
    )
    return score(gold, tagger.pipe(d.text for d in gold))["f1"]


def default(task):
    return kept(f"{task}-nothing", trained, task)


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for name, values in rows:
        print(f"| {name} | {' | '.join('' if x is None else f'{x:.1f}' for x in values)} |", flush=True)


def head(documents, characters):
    sizes = accumulate(len(document.text) for document in documents)
    return [document for document, size in zip(documents, sizes, strict=True) if size <= characters]


def labelled(task):
    """For each row of the steps' table, the F1 of the labels that the development text gets as raw text."""
    learn, gold = splits(task)
    learn, gold, memory = head(learn, STEP_CHARACTERS), head(gold, STEP_CHARACTERS // 2), {}
    given = {"terms": TASKS[task].terms(args.data), "texts": [document.text for document in gold + learn]}
    rng = np.random.default_rng(0)
    inputs = read_inputs(given, None, lexspan.Matcher, sys.maxsize, rng, refuse)
    job = Job.of(inputs, rng, torch.device("cpu"), None, memory)

    def f1(labeller, job):
        torch.manual_seed(0)
        targets, proposals = labeller.label(job, sys.maxsize).targets, [[] for _ in job.corpus.texts]
        for first, last, chances in zip(targets.first, targets.last, targets.probabilities, strict=True):
            document, start, end = job.corpus.offsets((first, last))
            proposals[document].append((start, end, np.nan_to_num(chances).tolist()))
        decode = Decoder(job.labels).decode
        found = {
            text: decode(text, [], own).entities for text, own in zip(inputs.raw, proposals, strict=True)
        }
        return score(gold, (found.get(document.text, []) for document in gold))["f1"]

    job.encoder_name = default_encoder(inputs.language)
    scores = {name: f1(labeller, job) for name, labeller in STEPS.items()}
    quick = QUICK_ENCODERS.get(inputs.language.code, QUICK_ENCODERS[None])
    return scores | {QUICK: f1(UNTAUGHT, replace(job, encoder_name=quick))}


def steps():
    scores = [kept(f"{task}-steps", labelled, task) for task in SUITE]
    rows = ((name, [own[name] for own in scores]) for name in (*STEPS, QUICK))
    table(["", *SUITE, "mean"], ((name, [*values, statistics.mean(values)]) for name, values in rows))


def annotations():
    from matplotlib.figure import Figure

    learn, gold = splits("cdr-core")

    def spacy(count):
        folder = args.runs / "studies" / f"spacy-{count}"
        found = fresh(
            spacy_entities, learn[:count], "en", SPACY_UPDATES[count], [d.text for d in gold], folder
        )
        return score(gold, found)["f1"]

    def curve(name, start, measure):
        return [start, *(kept(f"{name}-{count}", measure, count) for count in ANNOTATED[1:])]

    curves = {
        "lexspan, with the core list": curve(
            "both", default("cdr-core"), lambda n: trained("cdr-core", None, n)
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
            *(kept(f"{task}-raw-{raw}", trained, task, raw) for raw in (60, 125, 250)),
            default(task),
        ]

    table(
        ["raw abstracts", "60", "125", "250", "500"],
        ((task, row(task)) for task in ("cdr-core", "cdr-short")),
    )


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
        [("its own", [None, None, default("reddit")]), *rows],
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
