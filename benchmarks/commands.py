"""Time every format and command on a small input, and on one a hundred times as large.

    python benchmarks/commands.py DATA MODEL [--small 50]

A format is timed by `convert`, to or from JSON Lines. The documents are the abstracts of the NCBI disease
corpus, repeated as often as needed. Each cell is a whole process: its CPU time and its peak memory.
"""

import argparse
import html
import resource
import sys
import tempfile
import textwrap
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import docx
from stopwatch import LEXSPAN, command

from lexspan import formats
from lexspan.formats import registry
from lexspan.formats.tables.writer import write_rows

GROWTH = 100
LIKE_ANOTHER = ("conll-iob1", "conll-bioes", "tsv")
"""These share their code with a format that is timed."""
REVIEW_UNTIL_IT_SERVES = (
    "import sys, lexspan.cli, lexspan.server.listen as listen; "
    "listen.serve = lambda *_: None; sys.exit(lexspan.cli.main())"
)


def abstracts(data, count):
    """Each has a text of its own, or it would be taken for a copy."""
    corpus = formats.read(data / "ncbi_disease" / "train.pubtator", report=lambda message: None)
    return [
        replace(document, id=str(number), text=f"{document.text} Report {number}.")
        for number, document in enumerate(islice(cycle(corpus), count), 1)
    ]


def write_table(path, texts):
    write_rows(path, ["id", "text"], enumerate(texts))


def write_pubmed(path, texts):
    article = "<PubmedArticle><Abstract><AbstractText>{}</AbstractText></Abstract></PubmedArticle>"
    articles = "\n".join(article.format(html.escape(text)) for text in texts)
    path.write_text(f"<PubmedArticleSet>{articles}</PubmedArticleSet>", encoding="utf-8")


def write_mailbox(path, texts):
    top = "From a@example.org Sat Jan  2 10:00:00 2021\nFrom: a@example.org\nSubject: Report\n\n"
    path.write_text("".join(f"{top}{textwrap.fill(text)}\n\n" for text in texts), encoding="utf-8")


def write_page(path, texts):
    path.write_text("".join(f"<p>{html.escape(text)}</p>\n" for text in texts), encoding="utf-8")


def write_word(path, texts):
    document = docx.Document()
    last = document.add_paragraph()
    for text in texts:
        last.insert_paragraph_before(text)
    document.save(path)


def write_pdf(path, texts):
    """A page for each text. Readers rebuild the table of offsets that it lacks."""
    pages = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(texts)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(texts)}/Kids[{pages}]>>"]
    for text in texts:
        lines = "".join(f"<{line.encode().hex()}> Tj T* " for line in textwrap.wrap(text, 90))
        drawing = f"BT /F 10 Tf 12 TL 72 700 Td {lines}ET"
        objects.append(f"<</Type/Page/Parent 2 0 R{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF", encoding="utf-8")


RAW_INPUTS = {
    "csv, a row a document": ("rows.csv", write_table),
    "xlsx, a row a document": ("rows.xlsx", write_table),
    "parquet, a row a document": ("rows.parquet", write_table),
    "pubmed": ("pubmed.xml", write_pubmed),
    "mbox": ("mail.mbox", write_mailbox),
    "html, one file": ("page.html", write_page),
    "docx, one file": ("report.docx", write_word),
    "pdf, one file": ("report.pdf", write_pdf),
}


def commands(folder, documents, model):
    """Each row's name and command. A format is read from what the row before it wrote."""
    gold, predicted = folder / "gold.jsonl", folder / "predicted.jsonl"
    formats.write(documents, gold)
    formats.write((replace(each, entities=each.entities[1:]) for each in documents), predicted)
    convert = [*LEXSPAN, "convert"]
    for name in registry.WRITABLE:
        if name not in LIKE_ANOTHER:
            path = folder / f"written.{name}"
            yield f"write {name}", [*convert, gold, "--format", name, "--out", path]
            if name in registry.READABLE and name != "livingner":  # which is written without its texts
                yield f"read {name}", [*convert, path, "--input-format", name]
    for name, (file, write) in RAW_INPUTS.items():
        write(folder / file, [document.text for document in documents])
        yield f"read {name}", [*convert, folder / file]
    yield "`count`", [*LEXSPAN, "count", gold]
    yield "`count`, a chart", [*LEXSPAN, "count", gold, "--out", folder / "chart.html"]
    yield "`eval`", [*LEXSPAN, "eval", gold, predicted]
    yield "`eval --report`", [*LEXSPAN, "eval", gold, predicted, "--report", folder / "report.html"]
    yield "`tag`, for comparison", [*LEXSPAN, "tag", model, gold, "--workers", "1"]
    yield "`suggest`", [*LEXSPAN, "suggest", model, gold]
    review = ["review", model, gold, "--decisions", folder / "decisions.jsonl"]
    yield "the start of `review`", [sys.executable, "-c", REVIEW_UNTIL_IT_SERVES, *review]


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(words):
    before = cpu_of_children()
    _, memory = command(words)
    return f"{cpu_of_children() - before:.2f} s, {memory:,.0f} MB"


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("model", type=Path, help="a model's folder")
    parser.add_argument("--small", type=int, default=50, help="the documents in the small input")
    args = parser.parse_args()
    counts = (args.small, GROWTH * args.small)
    show("what", *(f"{count:,} abstracts" for count in counts))
    show(*["---"] * 3)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        small, large = (
            commands(Path(folder), abstracts(args.data, count), args.model)
            for folder, count in zip((one, other), counts, strict=True)
        )
        for (name, on_small), (_, on_large) in zip(small, large, strict=True):
            show(name, cost(on_small), cost(on_large))
