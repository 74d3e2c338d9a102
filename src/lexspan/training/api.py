"""`lexspan.train`: check the request, read the inputs, run a recipe, and assemble the model."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lexspan.errors import Report, refuse, require
from lexspan.files import StrPath
from lexspan.tagging.tagger import Tagger
from lexspan.training.checks import check_learnable, check_request
from lexspan.training.data.inputs import read_inputs
from lexspan.training.data.sources import changed_settings
from lexspan.training.job import Job
from lexspan.training.progress import Progress
from lexspan.training.recipes import Recipe, find_recipe
from lexspan.training.summary import summarise


def train(
    terms: Any = None,
    texts: Any = None,
    annotations: Any = None,
    *,
    exclude: Any = None,
    decisions: StrPath | None = None,
    phrases: Any = None,
    encoder: StrPath | None = None,
    language: str | None = None,
    device: str | None = None,
    seed: int = 0,
    recipe: str | Recipe = "default",
    settings: Mapping[str, Any] | None = None,
    report: Report = refuse,
    progress: Progress | None = None,
    memory: dict[Any, Any] | None = None,
) -> Tagger:
    """Learn a tagger from a term list and raw text, from annotations, or from both.

    Each input is a path or Python objects; docs/python.md lists the forms. `report` takes each record of
    a file that cannot be read, and `progress` each stage's title and the share of it that is done. Pass one
    dict as `memory` to several calls, and the encoder reads each passage only once. The tagger's `summary`
    says what training found.
    """
    # Check the request.
    sources = {"terms": terms, "texts": texts, "annotations": annotations}
    sources |= {"exclude": exclude, "phrases": phrases, "decisions": decisions}
    given = {role: source for role, source in sources.items() if source is not None}
    method = find_recipe(recipe) if isinstance(recipe, str) else recipe
    check_request(method, given, seed)
    chosen = changed_settings(method.settings, settings or {}, method.name)
    devices = require("lexspan.training.networks.devices", "train")
    torch_device = devices.choose_device(device)

    # Read the inputs.
    rng = np.random.default_rng(seed)
    inputs = read_inputs(given, language, chosen.matcher_class(), chosen.most_words(), rng, report)
    job = Job.of(inputs, rng, torch_device, progress, memory)
    if method.default_encoder:
        check_learnable(job, "annotations" in given)
        job.encoder_name = str(encoder or method.default_encoder(inputs.language))

    # Run the recipe.
    with devices.seeded(int(seed), torch_device):
        model, decoder = method.run(job, chosen)

    # Assemble the model.
    model.files["terms.json"] = inputs.packed_terms
    model.manifest["language"] = inputs.language.code
    model.manifest["decoding"] = dataclasses.asdict(decoder)
    model.manifest["training"] = {
        "recipe": method.name,
        "encoder": _without_folders(job.encoder_name) if job.encoder_name else "none",
        "seed": int(seed),
        "settings": dataclasses.asdict(chosen),
        **inputs.record,
    }
    if method.default_encoder:
        from lexspan.training.concepts import learn_meanings

        usual = job.encoder_name == method.default_encoder(inputs.language)
        model.files |= learn_meanings(Tagger(model), job, named=encoder is not None, usual=usual)
    tagger = Tagger(model)
    tagger.summary = summarise(job, inputs, tagger)
    return tagger


def _without_folders(encoder: str) -> str:
    return Path(encoder).resolve().name if Path(encoder).exists() else encoder
