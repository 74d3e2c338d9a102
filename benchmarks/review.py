"""Answer the review's questions from the gold labels of the raw text, retrain, and score.

    python benchmarks/review.py DATA [TASK...] [--answers N...] [--dev]

It starts from the models that accuracy.py leaves under --runs. Each finished retraining is kept there, so a
second call only runs what is missing. It prints the tables that the docs show, and draws the plot.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from accuracy import score
from tasks import TASKS

import lexspan
from lexspan import Document
from lexspan.review.phrases import key, observe, suggest
from lexspan.review.questions import Question, Questions
from lexspan.review.retraining import Retraining, Source
from lexspan.terms.decisions import Decisions, Record

ORDERS = {"lexspan": "lexspan's questions", "frequency": "most frequent first"}


def answer(question: Question, gold: list[Document]) -> Record:
    """What a user says who sees only the contexts that the page shows: that which holds in most of them."""
    exact, near, shown = Counter(), Counter(), question.contexts()
    for use in shown:
        overlapping = [e for e in gold[use.document].entities if e.start < use.end and e.end > use.start]
        if own := [e for e in overlapping if (e.start, e.end) == (use.start, use.end)]:
            exact[own[0].label] += 1
        elif overlapping:
            near[overlapping[0].text, overlapping[0].label] += 1
    if 2 * exact.total() > len(shown):
        return {"answer": "accept", "phrase": question.name, "label": exact.most_common(1)[0][0]}
    for (phrase, label), count in near.items():
        if 2 * count > len(shown):
            return {"answer": "accept", "phrase": phrase, "label": label, "corrects": question.name}
    return {"answer": "skip" if 4 * exact.total() > len(shown) else "reject", "phrase": question.name}


def interview(questions: Questions, gold: list[Document], order: str, count: int) -> Decisions:
    """The frequency order asks only about what the list or the network puts forward, so not about "the"."""
    decisions = Decisions()
    proposed = [question for question in questions.all if question.listed or question.belief > 0.01]
    frequent = sorted(proposed, key=lambda question: -question.count)
    for _ in range(count):
        answers = decisions.answers()
        if order == "frequency":
            unanswered = (question for question in frequent if key(question.name) not in answers)
            question = next(
                (q for whole in unanswered if (q := questions.remainder(whole, answers)).uses), None
            )
        else:
            question, _ = questions.best(answers) or (None, "")
        if question:
            decisions.records.append(answer(question, gold))
    return decisions


def curves(name: str, args: argparse.Namespace) -> dict[str, list[float]]:
    """F1 with no answers, and after one retraining on each number of answers."""
    folder = args.runs / (name + "-dev" * args.dev)
    tagger, questions = lexspan.load(folder / "model"), None
    learn, gold = TASKS[name].splits(args.data, args.dev)
    texts = [document.text for document in gold]
    retraining = Retraining(Source(lambda: (Document(d.text) for d in learn), [name]), encoder=args.encoder)
    kept = folder / f"review-{tagger.model.manifest['checksum'][:8]}"
    start = score(gold, tagger.pipe(texts))["f1"]
    found = {order: [start] for order in args.orders}
    for order in args.orders:
        for count in args.answers:
            if not (saved := kept / f"{order}-{count}.json").exists():
                questions = questions or Questions(tagger, [document.text for document in learn])
                interview(questions, learn, order, count).write(saved.with_suffix(".jsonl"))
                retrained = retraining.train(tagger.model, saved.with_suffix(".jsonl"))
                saved.write_text(json.dumps(score(gold, retrained.pipe(texts))), encoding="utf-8")
            found[order].append(json.loads(saved.read_text(encoding="utf-8"))["f1"])
    return found


def suggestions(name: str, args: argparse.Namespace) -> list[str]:
    """How many of the first 50 and 200 are right, which is that most of their mentions are exactly so."""
    tagger = lexspan.load(args.runs / (name + "-dev" * args.dev) / "model")
    learn, _ = TASKS[name].splits(args.data, args.dev)
    texts, verdicts = [document.text for document in learn], defaultdict(list)
    for document, (_, entities, _) in zip(learn, observe(tagger, texts), strict=True):
        labels = {(e.start, e.end): e.label for e in document.entities}
        for entity in entities:
            if entity.source == "model":
                verdicts[key(entity.text)].append(labels.get((entity.start, entity.end)))
    rows = suggest(tagger, texts)
    right = [2 * verdicts[key(row.term)].count(row.label) > len(verdicts[key(row.term)]) for row in rows]
    return [f"{sum(right[:top])} of {len(right[:top])}" for top in (50, 200)]


def plot(results: dict[str, dict[str, list[float]]], answers: list[int], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.2 * len(results), 3.2), layout="constrained")
    for axes, (name, found) in zip(
        figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True
    ):
        for order, scores in found.items():
            axes.plot([0, *answers], scores, "o-" if order == "lexspan" else "s--", label=ORDERS[order])
        axes.set(title=name, xlabel="answers", ylabel="F1", xticks=[0, *answers])
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    listed = [name for name, task in TASKS.items() if task.lists]
    parser.add_argument("data", type=Path, help="the folder of corpora and term lists")
    parser.add_argument(
        "tasks", nargs="*", metavar="TASK", help=f"{', '.join(listed)} (default: reddit cdr-short)"
    )
    parser.add_argument("--answers", type=int, nargs="*", default=[25, 50, 100], help="none: retrain nothing")
    parser.add_argument("--orders", nargs="+", choices=ORDERS, default=list(ORDERS))
    parser.add_argument("--dev", action="store_true", help="review train and score on development data")
    parser.add_argument("--encoder", help="if the models' came from a local folder")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--plot", type=Path, help="(default: review.png under --runs)")
    args = parser.parse_intermixed_args()
    if unknown := set(args.tasks) - set(listed):
        parser.error(f"there is no task {min(unknown)} that learns from a list")
    tasks, results = args.tasks or ["reddit", "cdr-short"], {}
    print(f"| task | questions | F1 with no answers |{''.join(f' {count} |' for count in args.answers)}")
    print("|---" * (3 + len(args.answers)) + "|")
    for name in tasks:
        results[name] = curves(name, args)
        for order, scores in results[name].items():
            print(f"| {name} | {ORDERS[order]} | {' | '.join(f'{f1:.1f}' for f1 in scores)} |", flush=True)
    print("\n| task | right of the first 50 suggestions | of the first 200 |\n|---|---|---|")
    for name in tasks:
        print(f"| {name} | {' | '.join(suggestions(name, args))} |")
    plot(results, args.answers, args.plot or args.runs / "review.png")


if __name__ == "__main__":
    main()
