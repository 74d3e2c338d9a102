"""Answer the review's questions from the gold labels of the raw text, retrain, and score.

    python benchmarks/review.py DATA [TASK...] [--answers N...] [--dev]

A TASK may be "suite", for the ten tasks of the domain suite. It starts from the models of accuracy.py, and
trains those that are missing. Each finished retraining is kept under --runs, so a second call with the same
code only runs what is missing. It prints the tables that the docs show, and draws the plot.
"""

import argparse
import statistics
from collections import Counter, defaultdict
from functools import cached_property, partial
from pathlib import Path

import accuracy
import numpy as np
from cache import code_folder, kept
from tasks import SUITE, TASKS

import lexspan
from lexspan import Document, Entity
from lexspan.review import excerpts
from lexspan.review.candidates import Use
from lexspan.review.phrases import observe, suggest
from lexspan.review.questions import CLOSED, Question, Questions
from lexspan.review.retraining import Retraining, Source
from lexspan.terms.answers import Record
from lexspan.terms.decisions import Decisions
from lexspan.text.names import name_key

ORDERS = {"lexspan": "lexspan's questions", "frequency": "most frequent first"}
LEAST_BELIEF = 0.01  # the frequency order asks only about what is put forward, so not about "the"
MOST = 0.75  # of the uses on show: what holds in so many is said of the phrase
FEW = 0.25
MEAN = "the suite's mean"
Curves = dict[str, list[float]]
"""For each order, F1 with no answers and after each number of them."""


class Oracle:
    """A user who knows the gold labels, and sees only the uses that the page shows."""

    def __init__(self, gold: list[Document]) -> None:
        self._gold = gold

    def answer(self, question: Question) -> Record:
        phrase = question.candidate.name
        if question.use:
            return self._on_use(phrase, question.use)
        shown = question.candidate.contexts()
        truths = [(use, truth) for use in shown if (truth := self._truth(use))]
        exact = Counter(truth.label for use, truth in truths if _is_exact(use, truth))
        near = Counter((truth.text, truth.label) for use, truth in truths if not _is_exact(use, truth))
        label, agreeing = exact.most_common(1)[0] if exact else ("", 0)
        if agreeing >= MOST * len(shown):
            return {"answer": "accept", "phrase": phrase, "label": label}
        for use, truth in truths:
            if not _is_exact(use, truth) and 2 * near[truth.text, truth.label] > len(shown):
                asked = self._gold[use.document].text[use.start : use.end]
                return {"answer": "accept", "corrects": asked, **self._correction(use, truth)}
        return {"answer": "reject" if exact.total() <= FEW * len(shown) else "depends", "phrase": phrase}

    def _on_use(self, phrase: str, use: Use) -> Record:
        truth = self._truth(use)
        if truth and not _is_exact(use, truth):
            return {"answer": "accept_use", "corrects": phrase, **self._correction(use, truth)}
        verdict = {"answer": "accept_use", "label": truth.label} if truth else {"answer": "reject_use"}
        quote = {"sentence": self._gold[use.document].text, "span": [use.start, use.end]}
        return excerpts.narrowed(verdict | {"phrase": phrase} | quote)

    def _correction(self, use: Use, truth: Entity) -> Record:
        spans = {"span": [truth.start, truth.end], "wrong_span": [use.start, use.end]}
        quote = excerpts.narrowed({"sentence": self._gold[use.document].text, **spans})
        return {"phrase": " ".join(truth.text.split()), "label": truth.label, **quote}

    def _truth(self, use: Use) -> Entity | None:
        """The gold mention of just these words, or else the first that overlaps them."""
        overlapping = [
            e for e in self._gold[use.document].entities if e.start < use.end and e.end > use.start
        ]
        return max(overlapping, key=partial(_is_exact, use), default=None)


def _is_exact(use: Use, truth: Entity) -> bool:
    return (use.start, use.end) == (truth.start, truth.end)


def interview(questions: Questions, gold: list[Document], order: str, count: int) -> list[Record]:
    """Every key that is pressed counts as an answer: "It depends" does, and so does each of its uses."""
    ranks = None
    if order == "frequency":
        ranks = np.array(
            [c.count if c.listed or c.belief > LEAST_BELIEF else CLOSED for c in questions.candidates]
        )
    oracle, records = Oracle(gold), []
    while len(records) < count and (question := questions.next(records, ranks)):
        records.append(oracle.answer(question))
    return records


class Review:
    """The measurements of one task. Each retraining is made once, and kept."""

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        self.args, self.runs = args, accuracy.Runs(name, args)
        self.start = self.runs.tagger(seed=0)["f1"]
        self.tagger = lexspan.load(self.runs.folder / "model")

    @cached_property
    def _questions(self) -> Questions:
        return Questions(self.tagger, self.runs.raw)

    def curve(self, order: str) -> list[float]:
        paths = {count: self.runs.folder / "review" / f"{order}-{count}.json" for count in self.args.answers}
        results = [kept(path, partial(self._retrain, order, count, path)) for count, path in paths.items()]
        return [self.start, *(result["f1"] for result in results)]

    def _retrain(self, order: str, count: int, path: Path) -> dict[str, float]:
        runs, decisions = self.runs, path.with_suffix(".jsonl")
        Decisions(interview(self._questions, runs.learn, order, count)).write(decisions)
        retraining = Retraining(Source(lambda: map(Document, runs.raw), [runs.name]))
        retrained = retraining.train(self.tagger.model, decisions, None, accuracy.memory_of(runs.task.corpus))
        return accuracy.score(runs.gold, retrained.pipe(runs.texts))

    def suggestions(self) -> list[str]:
        """How many of the first 50 and 200 are right, which is that most of their mentions are exactly so."""
        key, truths = partial(name_key, language=self.tagger.language), defaultdict(list)
        for document, seen in zip(self.runs.learn, observe(self.tagger, self.runs.raw), strict=True):
            labels = {(e.start, e.end): e.label for e in document.entities}
            for entity in seen.entities:
                if entity.source == "model":
                    truths[key(entity.text)].append(labels.get((entity.start, entity.end)))
        rows = suggest(self.tagger, self.runs.raw)
        right = [2 * truths[key(row.term)].count(row.label) > len(truths[key(row.term)]) for row in rows]
        return [f"{sum(right[:top])} of {len(right[:top])}" for top in (50, 200)]


def print_curves(name: str, curves: Curves) -> None:
    for order, scores in curves.items():
        print(f"| {name} | {ORDERS[order]} | {' | '.join(f'{f1:.1f}' for f1 in scores)} |", flush=True)


def mean_curves(tasks: list[Curves]) -> Curves:
    columns = {order: zip(*(curves[order] for curves in tasks), strict=True) for order in tasks[0]}
    return {order: list(map(statistics.mean, own)) for order, own in columns.items()}


def plot(results: dict[str, Curves], answers: list[int], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.2 * len(results), 3.2), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for axes, (name, curves) in zip(panels, results.items(), strict=True):
        for order, scores in curves.items():
            axes.plot([0, *answers], scores, "o-" if order == "lexspan" else "s--", label=ORDERS[order])
        axes.set(title=name, xlabel="answers", ylabel="F1", xticks=[0, *answers])
        axes.grid(alpha=0.3)
    panels[0].legend()
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    listed = [name for name, task in TASKS.items() if task.lists]
    parser.add_argument("data", type=Path, help="the folder of corpora and term lists")
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"{', '.join(listed)} (default: suite)")
    parser.add_argument("--answers", type=int, nargs="*", default=[25, 50, 100], help="none: retrain nothing")
    parser.add_argument("--orders", nargs="+", choices=ORDERS, default=list(ORDERS))
    parser.add_argument("--dev", action="store_true", help="review train and score on development data")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--plot", type=Path, help="(default: review.png beside the results)")
    parser.set_defaults(recipe="default", encoder=None, set=[])  # for accuracy.py's models
    args = parser.parse_intermixed_args()
    names = [name for given in args.tasks or ["suite"] for name in (SUITE if given == "suite" else [given])]
    if unknown := set(names) - set(listed):
        parser.error(f"there is no task {min(unknown)} that learns from a list")
    args.runs = code_folder(args.runs)
    print(f"| task | questions | F1 with no answers |{''.join(f' {count} |' for count in args.answers)}")
    print("|---" * (3 + len(args.answers)) + "|")
    results, suggestions = {}, {}
    for name in names:
        review = Review(name, args)
        results[name] = {order: review.curve(order) for order in args.orders}
        suggestions[name] = review.suggestions()
        print_curves(name, results[name])
    if SUITE.keys() <= results.keys():  # the plot shows its mean in place of its tasks
        results = {MEAN: mean_curves([results.pop(name) for name in SUITE])} | results
        print_curves(MEAN, results[MEAN])
    print("\n| task | right of the first 50 suggestions | of the first 200 |\n|---|---|---|")
    for name, cells in suggestions.items():
        print(f"| {name} | {' | '.join(cells)} |")
    plot(results, args.answers, args.plot or args.runs / "review.png")


if __name__ == "__main__":
    main()
