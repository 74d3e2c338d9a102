"""One review of one model: what the page shows, and what its buttons do."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from lexspan.display import context
from lexspan.documents import Entity
from lexspan.errors import LexspanError
from lexspan.review.phrases import key
from lexspan.review.quality import Samples
from lexspan.review.questions import Questions
from lexspan.review.retraining import Retraining
from lexspan.tagging.tagger import Tagger, load
from lexspan.terms.decisions import Decisions, Record, check
from lexspan.terms.matching.matcher import Matcher
from lexspan.text.words import words
from lexspan.training.data.sample import sample

MOST_WORDS = 500_000
SHOWN_ANSWERS, SHOWN_CHANGES = 8, 40


class Session:
    """The decisions file is the only memory, so tabs, restarts and editors all see the same answers."""

    def __init__(self, folder: Path, decisions: Path, retraining: Retraining) -> None:
        self.folder, self.path, self._retraining = folder, decisions, retraining
        self._lock = threading.RLock()
        self.training: Record = {"state": "idle"}
        self.tagger = load(folder)
        with self._editing():  # a file that cannot be read or written is refused before any answer is given
            pass
        texts = (document.text for document in retraining.texts.read())
        self.texts, read = sample(texts, Matcher.of([], []), MOST_WORDS, np.random.default_rng(0))
        if not self.texts:
            raise LexspanError(f"{', '.join(retraining.texts.paths)}: there is no text to review.")
        self.share = sum(map(len, self.texts)) / read
        self._adopt(self.tagger)

    def _adopt(self, tagger: Tagger) -> None:
        questions = Questions(tagger, self.texts)
        samples = Samples(self.texts, questions.entities)
        with self._lock:
            self.tagger, self._questions, self._samples = tagger, questions, samples

    def _read(self) -> Decisions:
        return Decisions.read(self.path) if self.path.exists() else Decisions()

    @contextmanager
    def _editing(self) -> Iterator[list[Record]]:
        with self._lock, FileLock(self.path.with_name(f".{self.path.name}.lock")):
            decisions = self._read()
            yield decisions.records
            decisions.write(self.path)

    def answer(self, record: Record) -> None:
        with self._editing() as records:
            records.append(check(record, "The answer"))

    def undo(self, record: Record) -> None:
        """Take back the answer that the page names, which another tab may have followed with more."""
        with self._editing() as records:
            if record in records:
                del records[-1 - records[::-1].index(record)]

    def state(self) -> Record:
        with self._lock:
            decisions, model = self._read(), self.tagger.model
            answers, note = decisions.answers(), model.manifest["training"].get("decisions", {})
            given = {name: term.label for name, term in answers.items() if term}
            learned = note["answers"] if note.get("id", "") == decisions.id else {}
            on_phrases = [record for record in decisions.records if "phrase" in record]
            checks = {kind: self._check(decisions.records, kind) for kind in ("precision", "recall")}
            return checks | {
                "model": self.folder.name,
                "file": str(self.path),
                "labels": list(dict.fromkeys([*self.tagger.labels, *filter(None, given.values())])),
                "question": self._question(decisions),
                "answered": len(on_phrases),
                "recent": on_phrases[: -SHOWN_ANSWERS - 1 : -1],
                "unlearned": len({name for name, _ in given.items() ^ learned.items()}),
                "texts": self._retraining.texts.paths,
                "obstacle": self._retraining.obstacle(model),
                "training": self.training,
            }

    def _question(self, decisions: Decisions) -> Record | None:
        if not (best := self._questions.best(decisions.answers())):
            return None
        question, label = best
        return {
            "phrase": question.name,
            "label": label,
            "listed": question.listed,
            "count": question.count,
            "tagged": sum(use.tagged for use in question.uses),
            "contexts": [
                _view(*context(self.texts[use.document], [Entity(use.start, use.end, label)], 70))
                for use in question.contexts()
            ],
        }

    def _check(self, records: list[Record], kind: str) -> Record:
        samples = self._samples
        found: Record = samples.measure(records, kind) | {"sample": samples.id}
        found["last"] = next(
            (r for r in records[::-1] if (r["answer"], r.get("sample")) == (kind, samples.id)), None
        )
        if found["item"] is not None and kind == "precision":
            document, entity = samples.mentions[found["item"]]
            found["view"] = _view(*context(self.texts[document], [entity], 160))
        elif found["item"] is not None:
            document, start, end = samples.passages[found["item"]]
            inside = [e for e in self._questions.entities[document] if start <= e.start < end]
            shifted = [Entity(e.start - start, e.end - start, e.label) for e in inside]
            found["view"] = _view(self.texts[document][start:end], shifted)
        return found

    def retrain(self) -> None:
        """Start retraining, unless it is under way. `training` follows it."""
        with self._lock:
            earlier = load(self.folder)  # `lexspan train` may have replaced it since the start
            if obstacle := self._retraining.obstacle(earlier.model):
                raise LexspanError(obstacle)
            if self.training["state"] != "running":
                self._progress("Starting", 0.0)
                threading.Thread(target=self._retrain, args=[earlier], daemon=True).start()

    def _progress(self, stage: str, done: float) -> None:
        self.training = {"state": "running", "stage": stage, "done": done}

    def _retrain(self, earlier: Tagger) -> None:
        outcome: Record = {"state": "failed", "error": "This is a fault in lexspan. See the terminal."}
        try:
            tagger = Tagger(self._retraining.run(earlier.model, self.path, self._progress))
            self._progress("Comparing the two models", 1.0)
            earlier.save(f"{self.folder}.previous")
            with self._lock:  # the decisions may lie in the folder, which saving copies
                tagger.save(self.folder)
            before = self._questions.entities
            self._adopt(tagger)
            outcome = {"state": "done", **_changes(before, self._questions.entities)}
        except LexspanError as error:
            outcome["error"] = str(error)
        finally:
            self.training = outcome


def _view(text: str, entities: list[Entity]) -> Record:
    """A text as [space, word] pairs and its mentions as ranges of them, so the page counts no characters."""
    spans = words(text)
    ends = [0, *(end for _, end in spans)]
    marks = []
    for entity in entities:
        own = [at for at, (start, end) in enumerate(spans) if start < entity.end and end > entity.start]
        marks.append({"first": own[0], "last": own[-1], "label": entity.label})
    pairs = [[text[done:start], text[start:end]] for done, (start, end) in zip(ends, spans, strict=False)]
    return {"words": pairs, "marks": marks}


def _changes(before: list[list[Entity]], after: list[list[Entity]]) -> Record:
    """The mentions that only one of two models tags, counted by name."""
    old, new = (
        {(document, e.start, e.end, e.label): e for document, found in enumerate(side) for e in found}
        for side in (before, after)
    )
    changes: Record = {"before": len(old), "after": len(new)}
    for title, ours, theirs in (("gained", new, old), ("lost", old, new)):
        only = [entity for place, entity in ours.items() if place not in theirs]
        counts, names = Counter((key(e.text), e.label) for e in only), {key(e.text): e.text for e in only}
        top = [[names[name], label, count] for (name, label), count in counts.most_common(SHOWN_CHANGES)]
        changes[title] = {"mentions": len(only), "names": len(counts), "top": top}
    return changes
