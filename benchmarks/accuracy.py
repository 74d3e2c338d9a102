"""Train and score benchmark tasks through the public interface, and print the table that the docs show.

    python benchmarks/accuracy.py DATA [TASK...] [--dev]

Each finished run is kept under --runs, so a second call only runs what is missing.
"""

import argparse
import json
import re
import statistics
import time
from collections.abc import Iterable
from pathlib import Path

from tasks import TASKS

import lexspan
from lexspan import Document, Entity
from lexspan.scoring import evaluate


def score(gold: list[Document], found: Iterable[list[Entity]]) -> dict[str, float]:
    scores = evaluate(
        gold, [Document(d.text, d.id, entities) for d, entities in zip(gold, found, strict=True)]
    )
    return {name: 100 * scores[name] for name in ("precision", "recall", "f1")}


def longest_match(matcher: lexspan.Matcher, texts: list[str]) -> Iterable[list[Entity]]:
    """Plain forward longest match on characters, the usual baseline for Chinese."""
    labels = {term.text: term.label for term in matcher.terms}
    pattern = re.compile("|".join(map(re.escape, sorted(labels, key=len, reverse=True))))
    return ([Entity(*found.span(), labels[found[0]]) for found in pattern.finditer(text)] for text in texts)


def run(name: str, seed: int, args: argparse.Namespace) -> dict[str, float]:
    changes = [args.recipe != "default" and args.recipe, args.encoder and Path(args.encoder).name, *args.set]
    folder = args.runs / "-".join(filter(None, [name, *changes, args.dev and "dev"]))
    if (saved := folder / f"seed-{seed}.json").exists():
        return json.loads(saved.read_text(encoding="utf-8"))
    task = TASKS[name]
    learn, gold = task.splits(args.data, args.dev)
    terms, texts = task.terms(args.data), [document.text for document in gold]
    inputs = (
        {"terms": terms, "texts": [document.text for document in learn]} if terms else {"annotations": learn}
    )
    settings = dict(item.split("=", 1) for item in args.set)
    began = time.perf_counter()
    tagger = lexspan.train(**inputs, recipe=args.recipe, encoder=args.encoder, seed=seed, settings=settings)
    result = {"seconds": time.perf_counter() - began, **score(gold, tagger.pipe(texts))}
    folder.mkdir(parents=True, exist_ok=True)
    if seed == 0:
        tagger.save(folder / "model")
    if terms:
        matcher = lexspan.Matcher(terms)
        result["matcher"] = score(gold, matcher.pipe(texts))["f1"]
        if name == "zh":
            result["longest match"] = score(gold, longest_match(matcher, texts))["f1"]
    if tagger.decoder.nested:
        tagger.decoder.nested = False
        result["flat decoding"] = score(gold, tagger.pipe(texts))["f1"]
    saved.write_text(json.dumps(result), encoding="utf-8")
    return result


def row(name: str, results: list[dict[str, float]]) -> str:
    mean = {key: statistics.mean(result[key] for result in results) for key in results[0]}
    scores = [result["f1"] for result in results]
    spread = f" ({min(scores):.1f} to {max(scores):.1f})" if len(scores) > 1 else ""
    others = ", ".join(f"{key} {mean[key]:.1f}" for key in ("longest match", "flat decoding") if key in mean)
    matcher = f"{mean['matcher']:.1f}" if "matcher" in mean else ""
    cells = [
        name,
        matcher,
        f"{mean['precision']:.1f}",
        f"{mean['recall']:.1f}",
        f"**{mean['f1']:.1f}**{spread}",
    ]
    return f"| {' | '.join([*cells, TASKS[name].target, others])} |"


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
    if unknown := set(args.tasks) - TASKS.keys():
        parser.error(f"there is no task {min(unknown)}")
    print("| task | `match` F1 | precision | recall | F1 | target | also |\n|---|---|---|---|---|---|---|")
    for name in args.tasks or TASKS:
        print(
            row(name, [run(name, seed, args) for seed in range(args.seeds or TASKS[name].seeds)]), flush=True
        )


if __name__ == "__main__":
    main()
