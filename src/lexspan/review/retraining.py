"""Training a model again, as it was trained, with the decisions."""

import dataclasses
import importlib.util
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import lexspan
from lexspan.documents import Document
from lexspan.files import staged
from lexspan.model.folder import Model, unpack_terms
from lexspan.tagging.tagger import Tagger
from lexspan.terms.decisions import Decisions
from lexspan.training.data.sources import Named, TextDigest, fingerprint
from lexspan.training.progress import Progress
from lexspan.training.recipes import FOLLOW_DECISIONS, find_recipe


@dataclass
class Source:
    """Documents that can be read again, in another process too."""

    read: Callable[[], Iterable[Document]]
    paths: list[str]


@dataclass
class Retraining:
    """What training needs and a model folder does not hold."""

    texts: Source
    annotations: Source | None = None
    encoder: str | None = None

    def obstacle(self, model: Model) -> str | None:
        """Why the model cannot be retrained here, if it cannot."""
        training, inputs = model.manifest["training"], _inputs(model)
        if training["recipe"] not in FOLLOW_DECISIONS:
            return (
                f"This model's recipe, {training['recipe']}, cannot follow answers. They are saved all the "
                "same: give them to `lexspan train --decisions`, with the default recipe."
            )
        if "annotations" in inputs and not self.annotations:
            return (
                f"This model learned from annotations ({inputs['annotations']['name']}), and retraining "
                "without them would lose them. Start `lexspan review` again with --annotations."
            )
        if not (
            self.encoder or "/" in training["encoder"]
        ):  # a hub's names have an owner; a folder's has none
            return (
                f'This model keeps only the name of its encoder, "{training["encoder"]}". '
                "Start `lexspan review` again with --encoder and its folder or name."
            )
        if not importlib.util.find_spec("torch"):
            return 'Retraining needs torch. In the lexspan folder, run: pip install ".[train]"'
        return None

    def doubt(self, model: Model, decisions: Decisions) -> str | None:
        """Why retraining here might make the model worse, if it might. This reads all the text."""
        inputs, note = _inputs(model), model.manifest["training"].get("decisions", {})
        reasons = []
        if "texts" in inputs:
            reasons.append(self._other_text(inputs["texts"]))
        if "annotations" in inputs and self.annotations:
            given = fingerprint((document.text, document.entities) for document in self.annotations.read())
            if given["sha256"] != inputs["annotations"]["sha256"]:
                reasons.append(f"These may not be its annotations ({inputs['annotations']['name']}).")
        if note.get("uses") and not decisions.wrote(note):
            reasons.append("It learned from uses that were judged in another decisions file.")
        if not any(reasons):
            return None
        return " ".join(["Retraining could make this model worse.", *filter(None, reasons)])

    def _other_text(self, learned: dict[str, Any]) -> str | None:
        digest = TextDigest()
        for _ in digest.passing(document.text for document in self.texts.read()):
            pass
        given = digest.record()
        if given["sha256"] == learned["sha256"]:
            return None
        size = f", {learned['characters']:,} characters" if "characters" in learned else ""  # not in format 1
        return (
            f"It learned from other text ({learned['name']}{size}), and would forget it for the "
            f"{given['characters']:,} characters that `lexspan review` was given. If those are less, start "
            "it again with all the text."
        )

    def train(
        self, model: Model, decisions: Path, progress: Progress | None, memory: dict[str, Any]
    ) -> Tagger:
        """Train as the model was trained, from its own lists."""
        earlier = model.manifest["training"]
        names = {role: [entry["name"]] for role, entry in _inputs(model).items()}
        lists = unpack_terms(model.files["terms.json"])
        terms, excluded = Decisions.read(decisions).retract(*lists, earlier.get("decisions", {}))
        known = {field.name for field in dataclasses.fields(find_recipe(earlier["recipe"]).settings)}
        return lexspan.train(
            Named(terms, names.get("terms", [])) if terms else None,
            Named(self.texts.read(), self.texts.paths),
            Named(self.annotations.read(), self.annotations.paths) if self.annotations else None,
            exclude=Named(excluded, names.get("exclude", [])) if excluded else None,
            decisions=decisions,
            encoder=self.encoder or earlier["encoder"],
            language=model.manifest["language"],
            seed=earlier["seed"],
            recipe=earlier["recipe"],
            # An earlier release may have had other settings.
            settings={name: value for name, value in earlier["settings"].items() if name in known},
            progress=progress,
            memory=memory,
        )


def _inputs(model: Model) -> dict[str, dict[str, Any]]:
    return {entry["role"]: entry for entry in model.manifest["training"]["inputs"]}


def keep_previous(folder: Path) -> None:
    """Copy a model to MODEL.previous, with its permissions. The one that was there takes the next number."""
    previous = folder.with_name(f"{folder.name}.previous")
    numbered = (previous.with_name(f"{previous.name}-{number}") for number in count(1))
    with staged(previous) as copy:
        shutil.copytree(folder, copy, symlinks=True)
        if previous.exists():
            previous.rename(next(path for path in numbered if not path.exists()))
