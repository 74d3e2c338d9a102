"""Reproduce the tables of DISTANT and BERT-span, and print them as docs/papers.md shows them.

    python benchmarks/papers.py DATA [RUN...]        # run what is missing, the main figures first
    python benchmarks/papers.py DATA --report        # the tables and the plot, from what has finished

Each result and model is kept under --runs, and so is each of DISTANT's span detectors and spy rounds.
A change to the code starts them afresh.
"""

import argparse
import dataclasses
import json
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from cache import code_folder
from tasks import MEDIC, TASKS

import lexspan
from lexspan import Document, Entity, Tagger
from lexspan.files import staged
from lexspan.model.folder import pack_terms
from lexspan.scoring import evaluate
from lexspan.terms.lists import read_terms

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CORPORA = {"cdr": "BC5CDR", "ncbi": "NCBI-Disease"}
RATIOS, PERCENTILES, LOSSES = (0.1, 0.05, 0.2), (2.5, 1.0, 5.0), ("ce", "lsr", "focal")

# What changes for a CPU. A new head has few steps in which to learn, so it gets a higher rate.
SHORT = {"encoder_dropout": False, "head_rate": 1e-3, "held_out": 0.0}
LENGTHS = {
    "distant": {"epochs": 3, "classifier_epochs": 1, "classifier_depth": 0.5},
    "crf": {"epochs": 3},
    "autoner": {"epochs": 2},
    "bond": {"steps": 300, "period": 100, "rounds": 2},
    "bert-span": {"epochs": 3},
}
# The papers' precision, recall and F1, on BC5CDR and NCBI-Disease.
PUBLISHED = {
    "crf": ("83.5 / 86.4 / 84.9", "83.0 / 85.7 / 84.3"),
    "dictionary": ("74.8 / 55.7 / 63.9", "31.8 / 20.1 / 24.7"),
    "bond": ("73.8 / 59.9 / 66.1", "32.1 / 19.4 / 24.2"),
    "autoner": ("80.3 / 72.2 / 76.0", "60.1 / 23.8 / 34.1"),
    "detector": ("79.6 / 87.6 / 83.4", "42.8 / 33.9 / 37.8"),
    "distant": ("79.7 / 81.9 / 80.8", "42.2 / 33.5 / 37.3"),
    "distant-alone": ("84.3 / 62.6 / 71.5", "48.5 / 23.6 / 31.8"),
}
LIVING = {"all": "83.3 / 46.9 / 60.0", "SPECIES": "85.1 / 72.4 / 78.2", "HUMAN": "76.4 / 18.9 / 30.3"}


@dataclass
class Run:
    corpus: str
    recipe: str
    phrases: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    part: int = 1
    """It learns from one document in so many."""
    synonyms: bool = True


def swept(ratio: float, percentile: float) -> str:
    return "cdr-distant" if (ratio, percentile) == (0.1, 2.5) else f"sweep-{ratio}-{percentile}"


RUNS = {
    "cdr-dictionary": Run("cdr", "dictionary"),
    "ncbi-dictionary": Run("ncbi", "dictionary"),
    "cdr-distant": Run("cdr", "distant", phrases=True),
    "cdr-crf": Run("cdr", "crf"),
    "ncbi-distant": Run("ncbi", "distant", phrases=True),
    "living-bert-span": Run("living", "bert-span", settings={"empty": 0.25}),
    **{
        f"{corpus}-{recipe}": Run(corpus, recipe, phrases=recipe == "autoner")
        for recipe in ("crf", "autoner", "bond")
        for corpus in CORPORA
    },
    **{f"{corpus}-distant-alone": Run(corpus, "distant") for corpus in CORPORA},
    "ncbi-names": Run("ncbi", "dictionary", synonyms=False),
    "cdr-distant-plain": Run("cdr", "distant", True, {"plain": True, "epochs": 4}),
    "ncbi-distant-plain": Run("ncbi", "distant", True, {"plain": True}),
    **{f"loss-{loss}": Run("living", "bert-span", settings={"loss": loss}, part=4) for loss in LOSSES},
    **{
        swept(ratio, percentile): Run("cdr", "distant", True, {"spies": ratio, "percentile": percentile})
        for ratio in RATIOS
        for percentile in PERCENTILES
    },
}


def score(gold: list[Document], found: list[list[Entity]]) -> dict[str, Any]:
    return evaluate(gold, [Document(d.text, d.id, entities) for d, entities in zip(gold, found, strict=True)])


def measure(name: str, args: argparse.Namespace) -> dict[str, Any]:
    run = RUNS[name]
    learn, gold = TASKS[f"{run.corpus}-gold"].splits(args.data, args.dev)
    learn, gold = learn[:: run.part * args.slice], gold[:: args.slice]
    inputs: dict[str, Any] = {"annotations": learn}
    if run.corpus != "living" and run.recipe != "crf":
        terms = read_terms(args.data / "terms/bc5cdr_core.tsv")
        if run.corpus == "ncbi":
            terms = [term for term in terms if term.label == "Disease"]
            terms += [t for t in read_terms(MEDIC.format(args.data)) if run.synonyms or t.text == t.name]
        inputs = {"terms": terms, "texts": [document.text for document in learn]}
    if run.phrases:
        inputs["phrases"] = read_terms(args.data / "terms/bc5cdr_phrases.txt", labelled=False)
    settings = SHORT | LENGTHS[run.recipe] if run.recipe in LENGTHS and not args.full else {}
    settings |= {key: value for key, value in run.settings.items() if not (args.full and key == "epochs")}
    encoder = None if args.papers_encoders else MULTILINGUAL if run.corpus == "living" else ENGLISH
    result: dict[str, Any] = {"settings": settings}
    if run.recipe == "distant":
        stages = args.runs / ("cdr-distant" if name.startswith("sweep") else name)
        tagger, result["detector"] = distant_in_stages(inputs, encoder, settings, gold, stages)
    else:
        tagger = lexspan.train(**inputs, recipe=run.recipe, encoder=encoder, settings=settings)
    tagger.save(args.runs / "models" / name)
    return result | {"summary": tagger.summary} | score(gold, list(tagger.pipe(d.text for d in gold)))


def distant_in_stages(
    inputs: dict[str, Any], name: str | None, changes: dict[str, Any], gold: list[Document], folder: Path
) -> tuple[Tagger, dict[str, Any]]:
    """The steps of the recipe's `run`, each kept on disk; and the detector's score, without labels."""
    import torch

    from lexspan.training.data.corpus import Corpus
    from lexspan.training.job import Job
    from lexspan.training.networks.devices import choose_device
    from lexspan.training.recipes.papers import common, distant

    settings = distant.Settings(**changes)
    matcher, phrases = settings.matcher_class()(inputs["terms"]), inputs.get("phrases", [])
    corpus, rng = Corpus(inputs["texts"]), np.random.default_rng()
    job = Job(
        corpus, 0, {}, matcher.labels, matcher, phrases, rng, choose_device(None), name or common.SCIBERT
    )
    encoder = job.encoder
    trainer = common.Trainer(job, settings)

    def seed(stage: str) -> None:  # so that a resumed run gives what an unbroken one does
        job.rng = np.random.default_rng(number := zlib.crc32(stage.encode()))
        torch.manual_seed(number)

    def kept(stage: str, compute: Callable[[], Any]) -> Any:
        if not (path := folder / f"{stage}.pt").exists():
            seed(stage)
            value = compute()
            with staged(path) as new:
                torch.save(value, new)
        return torch.load(path, map_location="cpu")

    def arrays(stage: str, compute: Callable[[], Any]) -> list[np.ndarray]:
        return [array.numpy() for array in kept(stage, lambda: list(map(torch.as_tensor, compute())))]

    def score_detector() -> dict[str, Any]:
        scored, found = Corpus([document.text for document in gold]), [[] for _ in gold]
        reading = common.Trainer(dataclasses.replace(job, corpus=scored), settings)
        for span in zip(*distant.detect(reading, detector), strict=True):
            document, start, end = scored.offsets(span)
            found[document].append(Entity(start, end, "span"))
        untyped = [Document(d.text, d.id, [Entity(e.start, e.end, "span") for e in d.entities]) for d in gold]
        return score(untyped, found)

    detector = trainer.model(common.perceptron(encoder.size, encoder.size, 1, 0))
    detector.load_state_dict(kept("detector", lambda: distant.train_detector(trainer).state_dict()))
    detection = kept("detection", score_detector)
    spans = distant.Spans(*arrays("spans", lambda: distant.vote(job, *distant.detect(trainer, detector))))
    rounds = [
        tuple(arrays(f"spies-{settings.spies}-{at}", lambda: distant.spy(trainer, spans, settings)))
        for at in range(settings.rounds)
    ]
    seed("classifier")
    model, decoder = distant.finish(trainer, detector, spans, rounds, settings)
    training = {"recipe": "distant", "encoder": encoder.name, "seed": 0, "settings": changes, "inputs": []}
    model.files["terms.json"] = pack_terms([], [])
    model.manifest |= {"language": "en", "decoding": dataclasses.asdict(decoder), "training": training}
    tagger = Tagger(model)
    tagger.summary = "\n".join(job.notes)
    return tagger, detection


def report(folder: Path) -> None:
    results = {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("*.json")}
    results |= {f"{c}-detector": results.get(f"{c}-distant", {}).get("detector") for c in CORPORA}

    def cell(scores: dict[str, Any] | None, absent: str = "not run") -> str:
        rates = (f"{100 * scores[key]:.1f}" for key in ("precision", "recall", "f1")) if scores else ()
        return " / ".join(rates) or absent

    def living(name: str, label: str) -> str:
        scores = results.get(name)
        return cell(scores and scores["labels"].get(label, scores))

    def table(title: str, header: list[str], rows: list[list[str]]) -> None:
        lines = (f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
        print(f"### {title}\n", *lines, "", sep="\n")

    def methods(title: str, names: dict[str, str]) -> None:
        rows = [[shown] for shown in names.values()]
        for row, method in zip(rows, names, strict=True):
            for corpus, published in zip(CORPORA, PUBLISHED.get(method, ("", "")), strict=True):
                row += [cell(results.get(f"{corpus}-{method}")), published]
        table(title, ["method", *(text for name in CORPORA.values() for text in (name, "paper"))], rows)

    first = {name: f"`{name}`" for name in ("crf", "dictionary", "bond", "autoner")}
    methods("DISTANT's Table 1", first | {"detector": "`distant`, span detection", "distant": "`distant`"})
    methods("DISTANT's Table 2: no phrases", {"distant-alone": "`distant`"})
    plain = {"distant-plain": "`distant`, `plain=true`", "names": "`dictionary`, without MEDIC's synonyms"}
    rows = [
        [shown, *(cell(results.get(f"{c}-{name}"), "") for c in CORPORA)] for name, shown in plain.items()
    ]
    table("Plain matching", ["method", *CORPORA.values()], rows)
    table(
        "BERT-span's Table 2",
        ["LivingNER", "`bert-span`", "paper"],
        [[k, living("living-bert-span", k), LIVING[k]] for k in LIVING],
    )
    rows = [[f"`{loss}`", *(living(f"loss-{loss}", label) for label in LIVING)] for loss in LOSSES]
    table("BERT-span's losses, on a quarter of the training set", ["loss", *LIVING], rows)
    grid = {r: {p: results.get(swept(r, p)) for p in sorted(PERCENTILES)} for r in sorted(RATIOS)}
    rows = [[str(ratio), *map(cell, row.values())] for ratio, row in grid.items()]
    table("DISTANT's Figure 2", ["spy ratio", *(f"percentile {p}" for p in sorted(PERCENTILES))], rows)
    if "cdr-distant" in results:
        plot(grid, folder / "sweep.png")


def plot(grid: dict[float, dict[float, Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure((5.5, 3.5), layout="constrained")).subplots()
    axes.axhspan(78.0, 81.2, color="0.92", label="the paper's range")
    for ratio, row in grid.items():
        points = {percentile: 100 * scores["f1"] for percentile, scores in row.items() if scores}
        axes.plot(list(points), list(points.values()), marker="o", label=f"spy ratio {ratio}")
    axes.set(xlabel="threshold (percentile of the spies)", ylabel="F1 on BC5CDR", xticks=PERCENTILES)
    axes.legend()
    figure.savefig(path, dpi=120)
    print(f"The plot is {path}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of corpora and term lists")
    parser.add_argument("names", nargs="*", metavar="RUN", help=f"{', '.join(RUNS)} (default: all)")
    parser.add_argument("--report", action="store_true", help="print the tables, and run nothing")
    parser.add_argument("--dev", action="store_true", help="train on train and score on development data")
    parser.add_argument("--slice", type=int, default=1, metavar="N", help="use one document in N")
    parser.add_argument("--papers-encoders", action="store_true", help="use SciBERT and BETO")
    parser.add_argument("--full", action="store_true", help="use the papers' epochs, rates and dropout")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - RUNS.keys():
        parser.error(f"there is no run {min(unknown)}")
    flags = [flag for flag in ("dev", "papers_encoders", "full") if getattr(args, flag)]
    args.runs = code_folder(args.runs) / "-".join(
        ["papers", *flags, *[f"slice{args.slice}"] * (args.slice > 1)]
    )
    for name in [] if args.report else args.names or RUNS:
        if not (saved := args.runs / f"{name}.json").exists():
            began = time.process_time()
            result = measure(name, args)
            with staged(saved) as new:
                new.write_text(json.dumps(result), encoding="utf-8")
            print(
                f"{name}: F1 {100 * result['f1']:.1f}, {time.process_time() - began:.0f} s of CPU", flush=True
            )
    report(args.runs)


if __name__ == "__main__":
    main()
