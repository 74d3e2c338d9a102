"""One review of one model: what the page shows, and what its buttons do."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock

from lexspan.errors import LexspanError
from lexspan.files import unwritable
from lexspan.model import folder as model_folder
from lexspan.review.changes import changes, with_answers
from lexspan.review.excerpts import narrowed
from lexspan.review.retraining import Retraining, keep_previous
from lexspan.review.reviewed import Reviewed
from lexspan.review.texts import sample_documents
from lexspan.review.trainer import Trainer
from lexspan.tagging.tagger import Tagger
from lexspan.terms.answers import Record, answers, check, heading, implied_rejection
from lexspan.terms.decisions import Decisions

REPLACED = "The model was replaced on disk. The questions and the figures now come from the new one."
INTERRUPTED = "The last retraining from this page was interrupted, and changed nothing. Retrain again."
OUR_FAULT = "This is a fault in lexspan. See the terminal."


class Session:
    """The decisions file is the only memory, so tabs, restarts and editors all see the same answers."""

    def __init__(self, folder: Path, decisions: Path, retraining: Retraining) -> None:
        self.folder, self.path, self._retraining = folder, decisions, retraining
        self._lock = threading.RLock()
        self._trainer = Trainer()
        self._unfinished = folder.with_name(f".{folder.name}.retraining")
        """This file is there from a retraining's start to its end, so it outlasts a kill."""
        self._status: Record = {"state": "idle"}
        """Of retraining. Its state is idle, running, doubtful (it waits for consent) or failed."""
        self._changes: Record | None = None
        self._notice = INTERRUPTED if self._unfinished.exists() else None
        self._closed = False
        model_folder.read(folder)  # a wrong model or file is refused before all the text is read
        with self._editing():
            pass
        self.texts, self.share = sample_documents(document.text for document in retraining.texts.read())
        if not self.texts:
            raise LexspanError(f"{', '.join(retraining.texts.paths)}: there is no text to review.")
        self._reviewed = Reviewed(folder, self.texts)

    @property
    def tagger(self) -> Tagger:
        return self._reviewed.tagger

    def close(self) -> None:
        """End the training process. A retraining that is under way counts as interrupted."""
        self._closed = True
        self._trainer.close()

    # Answers

    def _read(self) -> Decisions:
        return Decisions.read(self.path) if self.path.exists() else Decisions(id=None)

    @contextmanager
    def _editing(self) -> Iterator[list[Record]]:
        """A file that gains nothing is not written, so an earlier release can still read it."""
        try:
            with self._lock, FileLock(self.path.with_name(f".{self.path.name}.lock")):
                decisions = self._read()
                before = decisions.records.copy()
                yield decisions.records
                if decisions.records != before or not decisions.id:
                    decisions.write(self.path)
        except OSError as error:
            raise unwritable(self.path, error) from error

    def answer(self, record: Record) -> None:
        record = narrowed(check(record, "The answer"))
        with self._editing() as records:
            # "I am not sure" is no reason to cancel what another window has answered.
            if record["answer"] != "skip" or heading(record["phrase"]) not in answers(records):
                records.append(record)

    def undo(self, record: Record) -> None:
        """Take back the answer that the page names, which another tab may have followed with more."""
        with self._editing() as records:
            if places := [at for at, other in enumerate(records) if other == record]:
                del records[places[-1]]

    # What the page shows

    def state(self) -> Record:
        with self._lock:
            unreadable = self._follow_disk()
            decisions, reviewed = self._read(), self._reviewed
            given = [record for record in decisions.records if "phrase" in record]
            own_labels = [record["label"].strip() for record in given if "label" in record]
            return {
                "model": self.folder.name,
                "version": reviewed.version,
                "file": str(self.path),
                "notice": unreadable or self._notice,
                "labels": list(dict.fromkeys([*self.tagger.labels, *own_labels])),
                "answers": [
                    {"record": record, "rejects": implied_rejection(record)} for record in given[::-1]
                ],
                "review": {"item": reviewed.question(given), "last": given[-1] if given else None},
                "precision": reviewed.check(decisions.records, "precision"),
                "recall": reviewed.check(decisions.records, "recall"),
                "retraining": self._retraining_state(decisions),
            }

    def _retraining_state(self, decisions: Decisions) -> Record:
        model = self.tagger.model
        return {
            "status": self._status,
            "unlearned": decisions.unlearned(model.manifest["training"].get("decisions", {})),
            "texts": self._retraining.texts.paths,
            "obstacle": self._retraining.obstacle(model),
            "changes": self._changes and with_answers(self._changes, decisions.records, self.tagger.language),
        }

    def _follow_disk(self) -> str | None:
        """Take up a model that something else has saved in the folder. If that cannot be done, say why."""
        if self._status["state"] == "running" or self._reviewed.is_in(self.folder):
            return None
        try:
            self._reviewed = Reviewed(self.folder, self.texts)
        except LexspanError as error:
            return f"The page goes on with the model that it has. {error}"
        self._notice, self._changes, self._status = REPLACED, None, {"state": "idle"}
        return None

    # Retraining

    def retrain(self, despite: str | None = None) -> None:
        """Start retraining, unless it is under way. `despite` is the doubt that the user has overruled."""
        with self._lock:
            self._follow_disk()
            if obstacle := self._retraining.obstacle(self.tagger.model):
                raise LexspanError(obstacle)
            if self._status["state"] != "running":
                self._progress("Starting", 0.0)
                self._notice = None
                threading.Thread(target=self._follow_through, args=[despite], daemon=True).start()

    def _progress(self, stage: str, done: float) -> None:
        self._status = {"state": "running", "stage": stage, "done": done}

    def _follow_through(self, despite: str | None) -> None:
        outcome: Record = {"state": "failed", "message": OUR_FAULT}
        try:
            doubt = self._retraining.doubt(self.tagger.model, self._read())
            if doubt and doubt != despite:
                outcome = {"state": "doubtful", "message": doubt}
            else:
                self._unfinished.touch()
                self._replace_model()
                outcome = {"state": "idle"}
        except (LexspanError, OSError) as error:
            outcome["message"] = f"The earlier model is kept. {error}"
        finally:
            self._status = outcome
            if not self._closed:
                self._unfinished.unlink(missing_ok=True)

    def _replace_model(self) -> None:
        earlier = self._reviewed
        work = partial(self._retraining.train, earlier.tagger.model, self.path)
        tagger = Tagger(self._trainer.run(work, self._progress))
        self._progress("Comparing the two models", 1.0)
        with self._lock:  # the decisions may lie in the folder, which is copied
            keep_previous(self.folder)
            tagger.save(self.folder)
            self._unfinished.unlink(missing_ok=True)
        later = Reviewed(self.folder, self.texts)
        with self._lock:
            self._reviewed, self._changes = later, changes(earlier.entities, later.entities, tagger.language)
