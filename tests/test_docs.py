"""The docs' examples run, and the names that they show exist.

Each page runs in order, in a scratch folder that `prepared` fills, and its Python blocks share a namespace.
Of a shell block, the `lexspan` commands run. One that needs a shell, a server or a cluster is only parsed.
Two comments, on the line above a block, steer this:

    <!-- file: NAME -->    the block is the contents of a file that later examples read
    <!-- not run -->

Further files for the examples go in tests/docs_files/.
"""

import argparse
import gzip
import importlib
import pkgutil
import re
import shlex
import shutil
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas
import pytest
from conftest import EXAMPLES

import lexspan
from lexspan import formats
from lexspan.cli import main
from lexspan.model import folder
from lexspan.tagging.decoding import Decoder
from lexspan.training.recipes import RECIPES, find_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

BLOCK = re.compile(r"(?:^<!-- ([^\n]*) -->\n+)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NAME = re.compile(r"(?<![\w./-])lexspan(?:\.(?!json\b|md\b)[A-Za-z_]\w*)+")
OPERATORS = {"|", "<", "&", "&&", ";", ">>"}
RELEASED_NAMES = """
    lexspan.Document lexspan.Entity lexspan.LexspanError lexspan.Matcher lexspan.Tagger lexspan.load
    lexspan.show lexspan.train lexspan.formats.read lexspan.formats.write lexspan.scoring.evaluate
    lexspan.terms.lists.read_terms lexspan.server.app lexspan.server.listen
"""


class Block(NamedTuple):
    note: str
    language: str
    code: str


def blocks(page):
    return [Block(*found) for found in BLOCK.findall(page.read_text(encoding="utf-8"))]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, model, notes):
    """The files that the examples take for granted."""
    place = tmp_path_factory.mktemp("docs")
    shutil.copytree(model, place / "model")
    shutil.copytree(EXAMPLES, place / "examples")
    for name in ("terms.csv", "notes.jsonl", "new.txt"):
        shutil.copy(EXAMPLES / name, place)
    terms = pandas.read_csv(place / "terms.csv")
    terms.to_csv(place / "drugs.csv", index=False)
    terms.term[terms.label == "Drug"].to_csv(place / "drugs.txt", index=False, header=False)

    (place / "notes.jsonl.gz").write_bytes(gzip.compress((place / "notes.jsonl").read_bytes()))
    (place / "notes").mkdir()
    for number, note in enumerate(notes[:40]):
        (place / "notes" / f"{number:02}.txt").write_text(note, encoding="utf-8")
    table = pandas.DataFrame(
        {"Case no": range(40), "Comment": notes[:40], "Site": ["A", "B"] * 20, "Cost": 5}
    )
    table.to_csv(place / "notes.csv", index=False)
    table.to_excel(place / "notes.xlsx", index=False)

    matcher = lexspan.Matcher(place / "terms.csv")
    documents = [lexspan.Document(note, str(at), matcher(note)) for at, note in enumerate(notes[:40])]
    for name in ("gold.jsonl", "labelled.jsonl", "tagged.jsonl", "predicted.jsonl", "corpus.pubtator"):
        formats.write(documents, place / name)
    formats.write(documents, place / "export.json", format="label-studio")
    (place / "CTD_diseases.tsv.gz").write_bytes(gzip.compress(b"DiseaseName\tDiseaseID\nMigraine\tD008881\n"))
    return shutil.copytree(ROOT / "tests" / "docs_files", place, dirs_exist_ok=True)


@pytest.fixture
def instant_training(model, monkeypatch):
    """Recipes return the tiny model, and no encoder is opened. Inputs and settings are still checked."""

    def run(job, settings):
        stored = folder.read(model)
        return stored, Decoder(**stored.manifest["decoding"])

    for name, module in RECIPES.items():
        monkeypatch.setattr(f"{module}.RECIPE", replace(find_recipe(name), run=run))
    monkeypatch.setattr("lexspan.training.concepts.learn_meanings", lambda *given, **more: {})


def run_line(line):
    words = shlex.split(line, comments=True)
    start = words.index("lexspan")
    stop = next((at for at in range(start, len(words)) if words[at] in {">", *OPERATORS}), len(words))
    arguments = words[start + 1 : stop]
    needs_more = OPERATORS & set(words) or "$" in line or "--cluster" in words
    if needs_more or arguments[0] in ("serve", "review"):
        parser = argparse.ArgumentParser()
        importlib.import_module(f"lexspan.cli.{arguments[0]}").arguments(parser)
        parser.parse_intermixed_args(arguments[1:])
        return
    with ExitStack() as stack:
        if ">" in words:
            stack.enter_context(
                redirect_stdout(stack.enter_context(Path(words[-1]).open("w", encoding="utf-8")))
            )
        assert main(arguments) == 0, line


@each_page
def test_the_examples_run(page, prepared, instant_training, notes, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "scratch"))
    frame = pandas.read_csv("terms.csv").assign(text=lambda terms: notes[: len(terms)])
    namespace = {
        "lexspan": lexspan,
        "texts": notes,
        "tagger": lexspan.load("model"),
        "frame": frame,
    }
    for block in blocks(page):
        if block.note.startswith("file: "):
            path = Path(block.note.removeprefix("file: "))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.code, encoding="utf-8")
        elif block.note == "not run":
            continue
        elif block.language == "python":
            exec(compile(block.code, page.name, "exec"), namespace)
        elif block.language in ("sh", ""):
            for line in block.code.replace("\\\n", " ").splitlines():
                if re.search(r"(^|\| )lexspan [a-z]", line):
                    run_line(line)


@each_page
def test_the_names_that_a_page_shows_exist(page):
    for name in NAME.findall(page.read_text(encoding="utf-8")):
        assert pkgutil.resolve_name(name) is not None


@pytest.mark.parametrize("name", RELEASED_NAMES.split())
def test_a_name_that_released_docs_showed_still_exists(name):
    assert pkgutil.resolve_name(name) is not None
