"""Time lexspan beside its peers, and print the table of docs/benchmarks.md.

    python benchmarks/speed.py DATA [--runs runs] [--rows NAME...] [--size 0.01]

The models are those that the accuracy benchmark left under RUNS for this code. Use an idle machine.
"""

import argparse
import csv
import json
import os
import random
import re
import sys
import tempfile
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from string import ascii_lowercase

import contestants as c
from cache import code_folder
from stopwatch import (
    CORES,
    LEXSPAN,
    command,
    fresh,
    latency,
    loading,
    served,
    shares,
    shares_on_cluster,
    throughput,
    typical,
)
from tasks import MEDIC, TASKS

import lexspan
from lexspan.terms.lists import read_terms

SPACY_PROCESS = (
    "import sys; sys.modules['torch'] = None; import spacy; "
    "print(spacy.load(sys.argv[1])(open(sys.argv[2], encoding='utf-8').read()).ents)"
)
INPUTS = {"JSON Lines": ".jsonl", "CSV": ".csv", "a folder": ""}
NOTES = f"""
One core, unless the row says otherwise. Each measurement is a new process, on text that no model has
seen; a quick one is the median of three. k/s is thousands of characters a second, from strings to entities.
spaCy's NER is trained on the same task for only {c.UPDATES} updates, since its speed does not depend on how
long it has trained, and it is kept from importing torch. The transformers pipeline has an untrained head.
The million terms are random phrases of real terms' words, and each short document is four random words
of the corpus and one made-up word. For a main process or a Dask client, the ratio is its workers' CPU time
to its own, which is the number of workers that it can feed."""


class Absent(Exception):
    """What a row needs and does not have."""


def model(task, name="model"):
    if not (folder := args.runs / task / name).is_dir():
        raise Absent(f"no model at {folder}")
    return folder


def scaled(count):
    return max(1, round(count * args.size))


@cache
def splits(task):
    return TASKS[task].splits(args.data, development=False)


def part(texts, characters):
    """The first texts, up to about so many characters."""
    total = 0
    return [text for text in texts if (total := total + len(text)) - len(text) < scaled(characters)]


def unseen(task, characters=700_000):
    return part([document.text for document in splits(task)[1]], characters)


def spacy_model(task):
    if not (folder := args.runs / task / "spacy").is_dir():
        documents = splits(task)[0]
        if terms := TASKS[task].terms(args.data):
            matcher = lexspan.Matcher(terms)
            documents = [lexspan.Document(d.text, d.id, matcher(d.text)) for d in documents]
        fresh(c.train_spacy, documents, TASKS[task].language, folder)
    return folder


@cache
def vocabulary():
    """Distinct real terms, shuffled."""
    lists = [MEDIC, "Chemical={}/terms/mesh_chemicals.tsv", "Chemical={}/terms/drugbank_vocabulary.csv"]
    terms = read_terms([name.format(args.data) for name in lists], report=lambda message: None)
    pairs = list({term.text.lower(): term[:2] for term in terms}.values())
    return random.Random(0).sample(pairs, len(pairs))


def speed(load, source, texts):
    return typical(fresh, throughput, load, source, texts)


def row(what, ours, peer, theirs, unit):
    ratio = ours / theirs if unit == "k/s" else theirs / ours
    shown = [f"{value:,.{0 if unit == 'k/s' else 2}f} {unit}" for value in (ours, theirs)]
    return what, shown[0], f"{peer}: {shown[1]}", f"{ratio:.2f}"


def tagging(task, what):
    texts = unseen(task)
    ours, theirs = speed(c.tagger, model(task), texts), speed(c.spacy_ner, spacy_model(task), texts)
    yield row(f"default tagger, {what}", ours, "spaCy's NER", theirs, "k/s")


def sentence():
    sentences = {
        s: None for text in unseen("cdr-core") for s in re.split(r"(?<=\.) ", text) if 30 < len(s) < 90
    }
    ours, theirs = (
        typical(fresh, latency, load, folder("cdr-core"), list(sentences)[:300])
        for load, folder in ((c.tagger, model), (c.spacy_ner, spacy_model))
    )
    yield row("one short sentence", ours, "spaCy's NER", theirs, "ms")


def process():
    (file := scratch / "small.txt").write_text(unseen("cdr-core")[0], encoding="utf-8")
    ours, _ = typical(command, [*LEXSPAN, "tag", model("cdr-core"), file])
    theirs, _ = typical(command, [sys.executable, "-c", SPACY_PROCESS, spacy_model("cdr-core"), file])
    yield row("`lexspan tag` on one abstract, whole process", ours, "spaCy", theirs, "s")


def transformer():
    texts = unseen("cdr-core", 80_000)
    folder = model("wikipedia", "transformer-seed-0")  # its speed does not depend on what it learned
    ours = speed(c.tagger, folder, texts)
    encoder = lexspan.load(folder).model.manifest["training"]["encoder"]
    theirs = speed(c.transformers_pipeline, encoder, texts)
    yield row("`transformer` recipe", ours, f"transformers pipeline, {encoder}", theirs, "k/s")


def matching():
    texts = part([document.text for split in splits("cdr-core") for document in split], 2_000_000)
    core = [term[:2] for term in read_terms(TASKS["cdr-core"].terms(args.data))]
    for terms in (random.Random(0).sample(core, 2_000), (core + vocabulary())[: scaled(100_000)]):
        what, ours = f"`match`, {len(terms):,} terms", speed(c.matcher, terms, texts)
        yield row(what, ours, "spaCy's PhraseMatcher", speed(c.phrase_matcher, terms, texts), "k/s")
        yield row(what, ours, "flashtext", speed(c.flashtext, terms, texts), "k/s")


def million():
    words, chance, names = (
        sorted({w for text, _ in vocabulary() for w in text.split() if w.isalpha()}),
        random.Random(0),
        {},
    )
    while len(names) < scaled(1_000_000):
        names[" ".join(chance.choices(words, k=chance.randint(1, 3)))] = "Name"
    terms = list(names.items())
    ours, memory = fresh(loading, c.matcher, terms)
    theirs, _ = fresh(loading, c.phrase_matcher, terms, c.import_spacy)
    yield row(f"building a matcher of {len(terms):,} terms", ours, "spaCy's PhraseMatcher", theirs, "s")
    yield "its peak memory", f"{memory:,.0f} MB", "", ""
    lexspan.load(model("cdr-core"), terms=terms).save(scratch / "million")
    seconds, _ = typical(fresh, loading, c.tagger, scratch / "million")
    yield "loading a model that holds them", f"{seconds:.2f} s", "", ""


@cache
def short_documents(count, kind="JSON Lines"):
    words, chance = " ".join(unseen("cdr-core")).split(), random.Random(0)
    texts = (
        " ".join([*chance.choices(words, k=4), "".join(chance.choices(ascii_lowercase, k=8))])
        for _ in range(count)
    )
    path = scratch / f"{count}{INPUTS[kind]}"
    if kind == "a folder":
        for number, text in enumerate(texts):
            (folder := path / str(number // 1000)).mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.txt").write_text(text, encoding="utf-8")
        return path
    with path.open("w", encoding="utf-8", newline="") as file:
        if kind == "CSV":
            csv.writer(file).writerows(chain([("id", "text")], enumerate(texts)))
        else:
            file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path


def large_command(name, count, kind="JSON Lines"):
    source = [model("cdr-core")] if name == "tag" else ["--terms", *TASKS["cdr-core"].terms(args.data)]
    return [name, *source, short_documents(count, kind), "--out", scratch / "out.jsonl"]


@cache
def large_run(name, count, workers, kind):
    return command([*LEXSPAN, *large_command(name, count, kind), "--workers", str(workers)], cores=workers)


def scale():
    for name in ("match", "tag"):
        for count in map(scaled, (10_000, 100_000, 1_000_000)):
            seconds, memory = large_run(name, count, 1, "JSON Lines")
            what = f"`{name}`, {count:,} short documents of ever new words"
            yield what, f"{seconds:.1f} s, {memory:,.0f} MB", "", ""


def workers():
    if len(CORES) < 2:
        raise Absent("only one core")
    count = scaled(1_000_000)
    for name, kind in product(("match", "tag"), INPUTS):
        one, two = (large_run(name, count, workers, kind)[0] for workers in (1, 2))
        what = f"`{name}`, {count:,} short documents from {kind}, two workers on two cores"
        yield row(what, two, "one worker", one, "s")


def feeding(who, measure, *options):
    """How many workers one process can feed."""
    count = scaled(1_000_000)
    for name, kind in product(("match", "tag"), INPUTS):
        own, theirs = measure([*large_command(name, count, kind), *options])
        what = f"{who} of `{name}`, {count:,} short documents from {kind}"
        yield what, f"{own:.2f} s of CPU", f"its workers: {theirs:.2f} s", f"{theirs / own:.0f}"


def parent():
    return feeding("the main process", shares, "--workers", 2)


def cluster():
    return feeding("the Dask client", shares_on_cluster)


def server():
    texts = unseen("cdr-core")
    library = speed(c.tagger, model("cdr-core"), texts)
    for count in sorted({1, max(1, len(CORES) // 2), len(CORES)}):
        service = typical(served, model("cdr-core"), texts, 32, count)
        what = f"`serve --workers {count}`, 32 clients, an abstract a request"
        yield row(what, service.throughput, "`pipe`", library, "k/s")
        yield (
            "its latency",
            f"median {service.median:.0f} ms, 99th percentile {service.slowest:.0f} ms",
            "",
            "",
        )


ROWS = {
    "abstracts": partial(tagging, "cdr-core", "abstracts"),
    "comments": partial(tagging, "reddit", "short comments"),
    "news": partial(tagging, "news", "news"),
    "japanese": partial(tagging, "wikipedia_ja", "Japanese"),
    "reports": partial(tagging, "living-gold", "Spanish reports"),
} | {
    each.__name__: each
    for each in (sentence, process, transformer, matching, million, workers, parent, cluster, scale, server)
}


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora and term lists")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="the folder of models")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="NAME", help=", ".join(ROWS))
    parser.add_argument("--size", type=float, default=1, help="the share of the text and terms to use")
    args = parser.parse_args()
    args.runs = code_folder(args.runs)  # a model of older code must not be timed
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = "1"
    show("what", "lexspan", "peer", "ratio")
    show(*["---"] * 4)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for name in args.rows:
            try:
                for cells in ROWS[name]():
                    show(*cells)
            except Absent as cause:
                show(name, f"not measured: {cause}", "", "")
    print(NOTES + f"\nThis run used {args.size:g} of the full size." * (args.size != 1))
