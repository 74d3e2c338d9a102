"""`lexspan.train`: check the inputs, choose an encoder, run a recipe, and assemble the model."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lexspan.errors import LexspanError, Report, refuse, require
from lexspan.files import StrPath
from lexspan.tagging.folder import pack_terms
from lexspan.tagging.tagger import Tagger
from lexspan.terms.decisions import Decisions, key
from lexspan.terms.lists import read_terms
from lexspan.terms.matcher import Matcher
from lexspan.training import inputs
from lexspan.training.corpus import Corpus
from lexspan.training.recipes import RECIPES
from lexspan.training.sample import sample

LEAST_WORDS = 100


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
    if recipe not in RECIPES:
        raise LexspanError(f'There is no recipe "{recipe}". The recipes are {", ".join(RECIPES)}.')
    if not 0 <= seed < 2**32:
        raise LexspanError(f"The seed is {seed}. Give a whole number from 0 to {2**32 - 1}.")
    given = {
        "terms": terms,
        "texts": texts,
        "annotations": annotations,
        "exclude": exclude,
        "phrases": phrases,
    }
    given = {role: source for role, source in given.items() if source is not None}
    method = require(RECIPES[recipe], "train")
    learns = method.ENCODER != ""
    if "annotations" not in given and not ("terms" in given and ("texts" in given or not learns)):
        raise LexspanError(
            "There is nothing to learn from. Give --terms with --text, or --annotations, or all three."
        )
    if unread := given.keys() - method.USES:
        raise LexspanError(
            f"The {recipe} recipe does not use {min(unread)}. Leave that out, or choose another recipe."
        )
    if decisions is not None and "exclude" not in method.USES:
        raise LexspanError(f"The {recipe} recipe cannot follow decisions, since it has no exclusions.")
    chosen = inputs.settings(method.Settings, settings or {}, recipe)

    listed = [] if terms is None else read_terms(terms, report=report)
    excluded, untyped = (
        [] if names is None else read_terms(names, labelled=False) for names in (exclude, phrases)
    )
    if decisions is not None:
        listed, excluded, decided = Decisions.read(decisions).apply(listed, excluded)
    matcher, rng = Matcher.of(listed, excluded), np.random.default_rng(seed)
    annotated = list(inputs.documents(annotations, True, report))
    taught = {document.text for document in annotated}
    unlabelled = (
        document.text for document in inputs.documents(texts, False, report) if document.text not in taught
    )
    raw, read = sample(unlabelled, matcher, getattr(chosen, "words", sys.maxsize), rng)
    corpus = Corpus([document.text for document in annotated] + raw)
    labels = sorted(
        {*matcher.labels, *(entity.label for document in annotated for entity in document.entities)}
    )

    import torch

    from lexspan.training.encoder import Encoder
    from lexspan.training.job import Job, align
    from lexspan.training.summary import summarise

    gold, unused = align(corpus, annotated, labels)
    name = "none"
    if learns:
        _check(corpus, matcher, bool(gold), annotations is not None, unused)
        name = str(
            encoder or method.ENCODER or require("lexspan.training.language", "train").default_encoder(corpus)
        )
    notes = [f"Encoder: {name}", _amount(corpus, len(annotated), len(gold), raw, read), *unused]
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        loaded: Any = Encoder(name) if learns else None
        job = Job(corpus, len(annotated), gold, labels, matcher, untyped, loaded, rng, notes)
        model, decoder = method.run(job, chosen)

    contents = {
        "terms": listed,
        "texts": raw,
        "annotations": annotated,
        "exclude": excluded,
        "phrases": untyped,
    }
    contents["annotations"] = [(document.text, document.entities) for document in annotated]
    model.files["terms.json"] = pack_terms(listed, excluded)
    model.manifest["decoding"] = dataclasses.asdict(decoder)
    model.manifest["training"] = {
        "recipe": recipe,
        "encoder": Path(name).resolve().name if Path(name).exists() else name,
        "seed": seed,
        "settings": dataclasses.asdict(chosen),
        "inputs": [inputs.fingerprint(role, source, contents[role]) for role, source in given.items()],
    }
    if decisions is not None:
        doubted = [term for term in decoder.doubted if key(term) not in decided["answers"]]
        model.manifest["decoding"]["doubted"] = doubted  # the user's word beats a doubt
        model.manifest["training"]["decisions"] = decided
        model.manifest["training"]["inputs"].append(inputs.fingerprint("decisions", decisions, [decided]))
    tagger = Tagger(model)
    tagger.summary = summarise(job, tagger)
    return tagger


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
            f"No term of the list ({examples}, ...) has a match in the text, so there is nothing to learn from. "
            "Check that the list was read as you meant, and that the text is about its subject."
        )


def _amount(corpus: Corpus, annotated: int, mentions: int, raw: list[str], read: int) -> str:
    line = f"Text: {len(corpus):,} words"
    if annotated:
        line += f", with {mentions:,} mentions in {annotated:,} annotated documents"
    if read and (share := sum(map(len, raw)) / read) < 1:
        line += f"; a sample of {share:.2%} of the raw text (--set words=N for more)"
    return line + "."
