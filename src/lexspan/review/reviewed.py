"""One model's work on the reviewed texts, as the items that the page shows."""

from pathlib import Path

from lexspan.documents import Entity
from lexspan.model.folder import MANIFEST
from lexspan.review import excerpts
from lexspan.review.candidates import CONTEXTS
from lexspan.review.quality import Samples
from lexspan.review.questions import Question, Questions
from lexspan.tagging.tagger import load
from lexspan.terms.answers import Record

QUESTION_WIDTH = 70  # characters on each side of a phrase
VERDICT_WIDTH = 160  # and of a single use or mention


class Reviewed:
    def __init__(self, folder: Path, texts: list[str]) -> None:
        self.tagger = load(folder)
        self._texts, self._questions = texts, Questions(self.tagger, texts)
        self.entities = self._questions.entities
        self._samples = Samples(texts, self.entities)
        self._asked: tuple[list[Record] | None, Record | None] = None, None
        """The latest question, with the answers that led to it: choosing takes a moment."""

    @property
    def version(self) -> str:
        return str(self.tagger.model.manifest["checksum"])

    def is_in(self, folder: Path) -> bool:
        """Whether the folder still holds this model."""
        try:
            return self.version.encode() in (folder / MANIFEST).read_bytes()
        except OSError:
            return False

    def question(self, records: list[Record]) -> Record | None:
        if records != self._asked[0]:
            question = self._questions.next(records)
            self._asked = records, self._shown(question) if question else None
        return self._asked[1]

    def _shown(self, question: Question) -> Record:
        candidate, label, use, judged = question
        uses, width = ([use], VERDICT_WIDTH) if use else (candidate.contexts(), QUESTION_WIDTH)
        return {
            "phrase": candidate.name,
            "label": label,
            "listed": candidate.listed,
            "count": candidate.count,
            "tagged": sum(one.tagged for one in candidate.uses),
            "use": use and {"number": judged + 1, "of": max(min(candidate.count, CONTEXTS), judged + 1)},
            "proposal": None if use or candidate.listed else self._proposal(candidate.name, label),
            "contexts": [
                excerpts.around(self._texts[one.document], Entity(one.start, one.end, label), width)
                for one in uses
            ],
        }

    def _proposal(self, phrase: str, label: str) -> Record | None:
        """The listed concept of which a new name may be a synonym."""
        guess = self.tagger.linker.propose(phrase, label)
        return {"concept": guess.concept, "name": guess.name} if guess else None

    def check(self, records: list[Record], kind: str) -> Record:
        """The Precision or the Recall view."""
        gauge, item = self._samples.measure(records, kind)
        view: Record = {"gauge": gauge, "last": self._samples.last(records, kind), "item": None}
        if item:
            text = self._texts[item.document]
            if kind == "precision":
                excerpt = excerpts.around(text, item.entities[0], VERDICT_WIDTH)
            else:
                excerpt = excerpts.passage(text, item.start, item.end, item.entities)
            view["item"] = excerpt | {"drawn": item.lot, "nested": self.tagger.decoder.nested}
        return view
