"""Small reviews, whose questions and mentions can be foreseen."""

import threading
from pathlib import Path

import lexspan
from lexspan import Document
from lexspan.model.folder import Model, pack_terms, unpack_terms
from lexspan.review.retraining import Retraining, Source
from lexspan.review.session import Session
from lexspan.terms.decisions import Decisions

STORED_MODELS = Path(__file__).parents[1] / "stored" / "format-1"


def save_list_model(folder, terms, language="en"):
    """A model with no network, which tags its list and the abbreviations for it."""
    tagger = lexspan.load(STORED_MODELS / "dictionary", terms=terms)
    tagger.model.manifest["language"] = language
    tagger.model.manifest["training"]["inputs"] = [{"role": "texts", "name": "all.jsonl", "sha256": "0"}]
    tagger.model.manifest["decoding"] |= {"matching": "full", "contextual": True}
    tagger.save(folder)
    return folder


class ListRetraining(Retraining):
    """Puts the answers in a list model's list, which takes no time. Its seed counts the runs."""

    def obstacle(self, model):
        return None

    def train(self, model, decisions, progress, memory):
        memory["runs"] = memory.get("runs", 0) + 1
        lessons = Decisions.read(decisions).teach(*unpack_terms(model.files["terms.json"]))
        training = model.manifest["training"] | {"decisions": lessons.note, "seed": memory["runs"]}
        files = {"terms.json": pack_terms(lessons.terms, lessons.excluded)}
        return lexspan.Tagger(Model(model.manifest | {"training": training}, files))


class EndlessRetraining(ListRetraining):
    def doubt(self, model, decisions):
        return None

    def train(self, model, decisions, progress, memory):
        progress("Waiting", 0.0)
        threading.Event().wait()


def start_session(folder, texts, retraining=Retraining, **more):
    source = Source([Document(text) for text in texts].copy, ["notes"])
    return Session(folder, folder.with_name("decisions.jsonl"), retraining(source, **more))


def records(session):
    return Decisions.read(session.path).records
