"""`lexspan.train`: check the inputs, choose an encoder, run a recipe, and assemble the model."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from lexspan.errors import LexspanError, Report, refuse, require
from lexspan.files import StrPath
from lexspan.model.folder import pack_terms
from lexspan.tagging.matcher import Matcher, PlainMatcher
from lexspan.tagging.tagger import Tagger
from lexspan.terms.decisions import Decisions, key
from lexspan.terms.lists import read_terms
from lexspan.training.data import sources as inputs
from lexspan.training.data.corpus import Corpus
from lexspan.training.data.sample import sample
from lexspan.training.recipes import RECIPES

LEAST_WORDS = 100
MOST_LABELS = 100


def train(
    terms: Any = None,
    texts: Any = None,
    annotations: Any = None,
    *,
    exclude: Any = None,
    decisions: StrPath | None = None,
    phrases: Any = None,
    encoder: StrPath | None = None,
    seed: int = 0,
    recipe: str = "default",
    settings: Mapping[str, Any] | None = None,
    report: Report = refuse,
) -> Tagger:
    """Learn a tagger from a term list and raw text, from annotations, or from both.

    Each input is a path or Python objects; docs/python.md lists the forms. `report` takes each record of
    a file that cannot be read. The tagger's `summary` says what training found.
    """
    sources = {
        "terms": terms,
        "texts": texts,
        "annotations": annotations,
        "exclude": exclude,
        "phrases": phrases,
    }
    given = {role: source for role, source in sources.items() if source is not None}
    method = _method(recipe, given, decisions is not None, seed)
    chosen = inputs.settings(method.Settings, settings or {}, recipe)

    listed = [] if terms is None else read_terms(terms, report=report)
    excluded = [] if exclude is None else read_terms(inputs.as_paths(exclude), labelled=False, report=report)
    untyped = [] if phrases is None else read_terms(inputs.as_paths(phrases), labelled=False, report=report)
    decided: dict[str, Any] = {}
    if decisions is not None:
        listed, excluded, decided = Decisions.read(decisions).apply(listed, excluded)
    packed = pack_terms(listed, excluded)
    kind = PlainMatcher if getattr(chosen, "plain", False) else Matcher
    matcher, rng = kind.of(listed, excluded), np.random.default_rng(seed)
    annotated = list(inputs.documents(annotations, True, report))
    taught = {document.text for document in annotated}
    unlabelled = (one.text for one in inputs.documents(texts, False, report) if one.text not in taught)
    raw, read = sample(unlabelled, matcher, getattr(chosen, "words", sys.maxsize), rng)
    corpus = Corpus([document.text for document in annotated] + raw)
    labels = sorted({*matcher.labels, *(entity.label for one in annotated for entity in one.entities)})

    import torch

    from lexspan.training.job import Job, align
    from lexspan.training.networks.encoder import Encoder
    from lexspan.training.summary import summarise

    gold, unused = align(corpus, annotated, labels)
    name = ""
    if method.ENCODER != "":
        _check_labels(labels)
        _check(corpus, matcher, bool(gold), annotations is not None, unused)
        language = require("lexspan.training.data.language", "train")
        name = str(encoder or method.ENCODER or language.default_encoder(corpus))
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(int(seed))
        loaded: Any = Encoder(name) if name else None
        job = Job(corpus, len(annotated), gold, labels, matcher, untyped, loaded, rng)
        job.notes += [
            f"Encoder: {name or 'none'}",
            _amount(corpus, len(annotated), len(gold), raw, read),
            *unused,
        ]
        job.confirmed = (
            {term.text for term in listed if key(term.text) in decided["answers"]} if decided else set()
        )
        model, decoder = method.run(job, chosen)

    learned = [(document.text, document.entities) for document in annotated]
    contents: dict[str, Any] = dict(zip(sources, (listed, raw, learned, excluded, untyped), strict=True))
    training: dict[str, Any] = {
        "recipe": recipe,
        "encoder": (Path(name).resolve().name if Path(name).exists() else name) if name else "none",
        "seed": int(seed),
        "settings": dataclasses.asdict(chosen),
        "inputs": [inputs.fingerprint(role, source, contents[role]) for role, source in given.items()],
    }
    if decisions is not None:
        training["decisions"] = decided
        training["inputs"].append(inputs.fingerprint("decisions", decisions, [decided]))
    model.files["terms.json"] = packed
    model.manifest |= {"language": "en", "decoding": dataclasses.asdict(decoder), "training": training}
    tagger = Tagger(model)
    tagger.summary = summarise(job, tagger)
    return tagger


def _method(recipe: str, given: Mapping[str, Any], decided: bool, seed: int) -> ModuleType:
    """The recipe's module, once it is clear that it can work with what is given."""
    if recipe not in RECIPES:
        raise LexspanError(f'There is no recipe "{recipe}". The recipes are {", ".join(RECIPES)}.')
    if not 0 <= seed < 2**32:
        raise LexspanError(f"The seed is {seed}. Give a whole number from 0 to {2**32 - 1}.")
    method = require(RECIPES[recipe], "train")
    if "annotations" not in given and not ("terms" in given and ("texts" in given or method.ENCODER == "")):
        raise LexspanError("There is nothing to learn from. Give --terms with --text, or --annotations.")
    if unread := given.keys() - method.USES:
        raise LexspanError(f"The {recipe} recipe does not use {min(unread)}. Leave that out.")
    if decided and "exclude" not in method.USES:
        raise LexspanError(f"The {recipe} recipe cannot follow decisions, since it has no exclusions.")
    return method


def _check_labels(labels: list[str]) -> None:
    if len(labels) > MOST_LABELS:
        raise LexspanError(
            f"There are {len(labels):,} labels ({', '.join(labels[:3])}, ...), and the limit is "
            f"{MOST_LABELS}. If they are ids, pass the list as --terms LABEL=FILE."
        )
    if broken := [label for label in labels if not label.isprintable()]:
        raise LexspanError(f"The label {broken[0]!r} holds a character that cannot be shown. Use --rename.")


def _check(corpus: Corpus, matcher: Matcher, gold: bool, annotated: bool, unused: Sequence[str]) -> None:
    if len(corpus) < LEAST_WORDS:
        raise LexspanError(
            f"There is too little text to learn from: {len(corpus)} words. Give at least {LEAST_WORDS}, and "
            "better many thousands. `lexspan match` needs no training."
        )
    if annotated and not gold:
        cause = f" The first: {unused[0]}." if unused else " For text without annotations, use --text."
        raise LexspanError(f"The annotations hold no mention that can be used.{cause}")
    if not gold and not any(matcher.pipe(corpus.texts)):
        examples = ", ".join(repr(term.text) for term in matcher.terms[:3])
        raise LexspanError(
            f"No term of the list ({examples}, ...) has a match in the text"
            f"{' that is not excluded' * bool(matcher.excluded)}, so there is nothing to learn. "
            "Check that the list was read as you meant, and that the text is about its subject."
        )


def _amount(corpus: Corpus, annotated: int, mentions: int, raw: list[str], read: int) -> str:
    line = f"Text: {len(corpus):,} words"
    if annotated:
        line += f", with {mentions:,} mentions in {annotated:,} annotated documents"
    if read and (share := sum(map(len, raw)) / read) < 1:
        line += f"; a sample of {share:.2%} of the raw text (--set words=N for more)"
    return line + "."
