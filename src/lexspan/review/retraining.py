"""Training a model again, with the decisions, in a process of its own."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from tqdm import tqdm

import lexspan
from lexspan.documents import Document
from lexspan.errors import LexspanError
from lexspan.model.folder import Model, unpack_terms
from lexspan.terms.decisions import Decisions
from lexspan.training.data.sources import Named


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
        """Why retraining here would lose something that the model learned from, if it would."""
        given = {entry["role"]: entry["name"] for entry in model.manifest["training"]["inputs"]}
        if "annotations" in given and not self.annotations:
            return (
                f"This model learned from annotations ({given['annotations']}), and retraining without them "
                "would lose them. Start `lexspan review` again with --annotations."
            )
        if "phrases" in given:
            return (
                "This model learned from --phrases, which it does not keep. Use `lexspan train --decisions`."
            )
        encoder = model.manifest["training"]["encoder"]
        if not (self.encoder or "/" in encoder or encoder == "none"):
            return (  # a hub's names have an owner, so this one is a folder's
                f'This model keeps only the name of its encoder, "{encoder}". '
                "Start `lexspan review` again with --encoder and its folder or name."
            )
        return None

    def run(self, model: Model, decisions: Path, progress: Callable[[str, float], None]) -> Model:
        """Train, telling `progress` each stage and the share of it that is done."""
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        try:
            ours.send((self, model, decisions))
            while isinstance(message := ours.recv(), tuple):
                progress(*message)
        except (EOFError, OSError):
            message = "Training stopped without a result. The terminal may say why; memory may have run out."
        finally:
            ours.close()
            process.join()
        if isinstance(message, str):
            raise LexspanError(message)
        return message

    def train(
        self, model: Model, decisions: Path, progress: Callable[[str, float], None]
    ) -> "lexspan.Tagger":
        """Train as the model was trained, from its own lists."""
        earlier = model.manifest["training"]
        names = {entry["role"]: [entry["name"]] for entry in earlier["inputs"]}
        terms, excluded = Decisions.read(decisions).retract(
            *unpack_terms(model.files["terms.json"]), earlier.get("decisions", {})
        )
        texts, annotations = (
            Named(source.read(), source.paths) if source else None
            for source in (self.texts, self.annotations)
        )
        return lexspan.train(
            Named(terms, names.get("terms", [])) if terms else None,
            texts,
            annotations,
            exclude=Named(excluded, names.get("exclude", [])) if excluded else None,
            decisions=decisions,
            progress=progress,
            encoder=self.encoder or earlier["encoder"],
            **{name: earlier[name] for name in ("seed", "recipe", "settings")},
        )


def _work(parent: "Connection[Any, Any]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server gets Ctrl-C too, and ends this process
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which that would leak
    try:
        retraining, model, decisions = parent.recv()
        try:
            parent.send(retraining.train(model, decisions, lambda *step: parent.send(step)).model)
        except LexspanError as error:
            parent.send(str(error))
    except (EOFError, ConnectionError):
        pass  # the server is gone, and nobody wants the model
