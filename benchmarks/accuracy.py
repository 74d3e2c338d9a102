"""Train and score benchmark tasks through the public interface, and print the table that the docs show.

    python benchmarks/accuracy.py DATA [TASK...] [--dev]

A TASK may be "suite", for the ten tasks of the domain suite. Each finished run is kept under --runs, so a
second call with the same code only runs what is missing.
"""

import argparse
import re
import statistics
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from pathlib import Path

import contestants
from cache import code_folder, kept
from stopwatch import fresh
from tasks import SUITE, TASKS

import lexspan
from lexspan import Document, Entity
from lexspan.scoring import evaluate

SPACY_EPOCHS, SPACY_LEAST_UPDATES = 10, 1000
COLUMNS = {
    "match": "`match` F1",
    "spacy": "spaCy on the matches",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "with scored text": "F1, with the scored text among the raw text",
}


def score(gold: list[Document], found: Iterable[list[Entity]]) -> dict[str, float]:
    scores = evaluate(
        gold, [Document(d.text, d.id, entities) for d, entities in zip(gold, found, strict=True)]
    )
    return {name: 100 * scores[name] for name in ("precision", "recall", "f1")}


@lru_cache(maxsize=1)
def memory_of(corpus: str) -> dict:
    """Runs on one corpus share the encoder's reading of it."""
    return {}


def longest_match(matcher: lexspan.Matcher, texts: list[str]) -> Iterable[list[Entity]]:
    """Plain forward longest match on characters, the usual baseline for Chinese."""
    labels = {term.text: term.label for term in matcher.terms}
    pattern = re.compile("|".join(map(re.escape, sorted(labels, key=len, reverse=True))))
    return ([Entity(*found.span(), labels[found[0]]) for found in pattern.finditer(text)] for text in texts)


def spacy_entities(
    documents: list[Document], language: str, updates: int, texts: list[str], folder: Path
) -> list[list[Entity]]:
    """What spaCy's NER finds in texts, once it has learned from documents. Call it through `fresh`."""
    contestants.train_spacy(documents, language, folder, updates)
    found = contestants.spacy_ner(folder)(texts)
    return [[Entity(span.start_char, span.end_char, span.label_) for span in spans] for spans in found]


class Runs:
    """The measurements of one task. Each is made once, and kept."""

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        self.name, self.task, self.args = name, TASKS[name], args
        self.terms = self.task.terms(args.data)
        self.learn, self.gold = self.task.splits(args.data, args.dev)
        self.raw, self.texts = ([document.text for document in split] for split in (self.learn, self.gold))
        self.folder = args.runs / (f"{name}-dev" if args.dev else name)
        self.variant = "-".join(filter(None, [args.recipe, Path(args.encoder or "").name, *args.set]))

    def tagger(self, seed: int, with_scored_text: bool = False) -> dict[str, float]:
        name = f"{self.variant}-seed-{seed}{'-with-scored-text' * with_scored_text}"
        raw = self.raw + self.texts if with_scored_text else self.raw
        saved = self.folder / (
            "model" if name == "default-seed-0" else name
        )  # other benchmarks start from it
        return kept(self.folder / f"{name}.json", partial(self._train, raw, seed, saved))

    def _train(self, raw: list[str], seed: int, saved: Path) -> dict[str, float]:
        inputs = {"terms": self.terms, "texts": raw} if self.terms else {"annotations": self.learn}
        args, memory = self.args, memory_of(self.task.corpus)
        settings = dict(item.split("=", 1) for item in args.set)
        tagger = lexspan.train(
            **inputs, recipe=args.recipe, encoder=args.encoder, seed=seed, settings=settings, memory=memory
        )
        result = score(self.gold, tagger.pipe(self.texts))
        tagger.save(saved)
        if tagger.decoder.nested:
            tagger.decoder.nested = False
            result["flat decoding"] = score(self.gold, tagger.pipe(self.texts))["f1"]
        return result

    @cached_property
    def matcher(self) -> lexspan.Matcher:
        return lexspan.Matcher(self.terms, language=self.task.language)

    def spacy(self) -> dict[str, float]:
        """spaCy's NER, trained on the list's matches in the raw text."""

        def measure() -> dict[str, float]:
            matched = list(map(Document, self.raw, range(len(self.raw)), self.matcher.pipe(self.raw)))
            updates = max(SPACY_EPOCHS * len(matched) // contestants.BATCH, SPACY_LEAST_UPDATES)
            folder = self.folder / "spacy"
            return score(
                self.gold, fresh(spacy_entities, matched, self.task.language, updates, self.texts, folder)
            )

        return kept(self.folder / "spacy.json", measure)


def figures(runs: Runs) -> dict[str, list[float]]:
    """The figures of a task's row, by column, with one for each seed."""
    seeds = range(runs.args.seeds or runs.task.seeds)
    results = [runs.tagger(seed) for seed in seeds]
    row = {column: [result[column] for result in results] for column in results[0]}
    if runs.terms:
        row["match"] = [score(runs.gold, runs.matcher.pipe(runs.texts))["f1"]]
    if runs.name == "zh":
        row["longest match"] = [score(runs.gold, longest_match(runs.matcher, runs.texts))["f1"]]
    if runs.name in SUITE:
        row["with scored text"] = [runs.tagger(seed, with_scored_text=True)["f1"] for seed in seeds]
        row["spacy"] = [runs.spacy()["f1"]]
    return row


def print_row(name: str, row: dict[str, list[float]]) -> None:
    cells = {column: f"{statistics.mean(values):.1f}" for column, values in row.items()}
    spread = f" ({min(row['f1']):.1f} to {max(row['f1']):.1f})" if len(row["f1"]) > 1 else ""
    cells["f1"] = f"**{cells['f1']}**{spread}"
    others = ", ".join(f"{column} {cell}" for column, cell in cells.items() if column not in COLUMNS)
    print(f"| {' | '.join([name, *(cells.get(column, '') for column in COLUMNS), others])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of corpora and term lists")
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"{', '.join(TASKS)} (default: all)")
    parser.add_argument("--dev", action="store_true", help="train on train and score on development data")
    parser.add_argument("--seeds", type=int, help="how many (default: three for three tasks, else one)")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--encoder")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    args = parser.parse_intermixed_args()
    names = [name for given in args.tasks or TASKS for name in (SUITE if given == "suite" else [given])]
    if unknown := set(names) - TASKS.keys():
        parser.error(f"there is no task {min(unknown)}")
    args.runs = code_folder(args.runs)
    print(f"| task | {' | '.join(COLUMNS.values())} | also |\n{'|---' * (len(COLUMNS) + 2)}|")
    rows = {}
    for name in names:
        rows[name] = figures(Runs(name, args))
        print_row(name, rows[name])
    if SUITE.keys() <= rows.keys():
        means = {
            column: [statistics.mean(statistics.mean(rows[name][column]) for name in SUITE)]
            for column in COLUMNS
        }
        print_row("the suite's mean", means)


if __name__ == "__main__":
    main()
