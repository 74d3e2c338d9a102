"""The review without a browser: its questions, its measures and its retraining."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
from browsers import eventually
from conftest import EXAMPLES
from reviews import STORED_MODELS, EndlessRetraining, ListRetraining, records, save_list_model, start_session

import lexspan
from lexspan import Entity
from lexspan.cli import main
from lexspan.model import folder as model_folder
from lexspan.review.quality import Samples, wilson
from lexspan.review.texts import sample_documents
from lexspan.terms.decisions import Decisions

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def folder(tmp_path):
    """A model with a network."""
    return shutil.copytree(STORED_MODELS / "default", tmp_path / "model")


def question(session):
    return session.state()["review"]["item"]


def skip_all(session):
    """The phrases that are asked about, in lower case."""
    asked = []
    while item := question(session):
        asked.append(item["phrase"].lower())
        session.answer({"answer": "skip", "phrase": item["phrase"]})
    return asked


# Questions


def test_a_listed_mistake_matters_most(folder, notes):
    lexspan.load(folder, terms=[EXAMPLES / "terms.csv", ("with", "Drug")]).save(folder)
    assert question(start_session(folder, notes))["phrase"] == "with"


def test_the_questions_run_out(folder):
    assert "ibuprofen" in skip_all(start_session(folder, ["Ibuprofen \ud800 with food."]))
    assert question(start_session(folder, ["..."])) is None


def test_a_longer_name_takes_its_uses_out_of_the_question(tmp_path):
    folder = save_list_model(tmp_path / "model", [("pain", "Symptom")])
    session = start_session(folder, ["Knee pains."] * 9 + ["Much pain."] * 9)
    assert question(session)["count"] == 18
    session.answer({"answer": "accept", "phrase": "knee pain", "label": "Symptom", "corrects": "pain"})
    assert (question(session)["phrase"], question(session)["count"]) == ("pain", 9)


def test_no_question_is_on_another_spelling_of_an_answered_name(tmp_path):
    folder = save_list_model(tmp_path / "model", [("tos", "Sign")], language="es")
    session = start_session(folder, ["Infección. Infecciones. Infeccion. Pez. Peces."] * 3)
    session.answer({"answer": "reject", "phrase": "peces"})
    assert skip_all(session) == ["infección"]


def test_no_question_is_on_an_article_and_a_known_name(folder, monkeypatch):
    text, drafts = "the aspirin, a zzz, the qqq", lexspan.Tagger.drafts

    def with_articles(tagger, texts):
        for draft in drafts(tagger, texts):
            draft.entities, draft.proposals = (
                [],
                [(*span, [0.4, 0.0]) for span in ((0, 11), (13, 18), (20, 27))],
            )
            yield draft

    monkeypatch.setattr(lexspan.Tagger, "drafts", with_articles)
    session = start_session(folder, [text])
    session.answer({"answer": "accept", "phrase": "zzz", "label": "Drug"})
    assert sorted(skip_all(session)) == ["aspirin", "the qqq"]


def test_a_skip_does_not_cancel_an_answer(folder):
    session = start_session(folder, ["Ibuprofen."])
    for verdict in ("reject", "skip"):
        session.answer({"answer": verdict, "phrase": "Ibuprofen"})
    assert [record["answer"] for record in records(session)] == ["reject"]


def test_edges_cannot_move_into_another_paragraph(tmp_path):
    session = start_session(
        save_list_model(tmp_path / "m", [("pain", "Sign")]), ["One\r\n\r\nbad pain\n\ntwo"]
    )
    assert question(session)["contexts"][0]["selectable"] == [1, 2]


def test_a_synonym_is_counted_with_its_concept_in_a_list_without_ids(tmp_path):
    folder, texts = save_list_model(tmp_path / "model", [("aspirin", "Drug")]), ["Asprin."] * 3
    with closing(start_session(folder, texts, ListRetraining)) as session:
        item = question(session)
        session.answer({"answer": "accept", "phrase": item["phrase"], "label": "Drug", **item["proposal"]})
        retrain_anyway(session)
    rows = lexspan.count(lexspan.load(folder).pipe([*texts, "Aspirin."]))
    assert [(row["name"].lower(), row["mentions"]) for row in rows] == [("aspirin", 4)]


# Precision and recall


def judge_all(session, kind, most=1000):
    fault = "wrong" if kind == "precision" else "missed"
    for _ in range(most):
        if not (item := session.state()[kind]["item"]):
            break
        session.answer({"answer": kind, "drawn": item["drawn"], "right": len(item["marks"]), fault: 0})
    return session.state()[kind]["gauge"]


@pytest.mark.parametrize("kind", ["precision", "recall"])
def test_a_long_document_is_judged_as_it_is_tagged(tmp_path, kind):
    folder = save_list_model(tmp_path / "model", [("atrial fibrillation", "Disease")])
    text = "Atrial fibrillation (AF) is common. " + ("We saw AF again. " + "and so on " * 150 + ". ") * 8
    assert judge_all(start_session(folder, [text]), kind)["total"] == len(lexspan.load(folder)(text)) == 10


def test_verdicts_outlast_new_text_and_say_why_some_are_left_out(tmp_path):
    folder = save_list_model(tmp_path / "model", [("pain", "Sign")])
    texts = [f"Pain {number}" for number in range(30)]
    assert judge_all(start_session(folder, texts[:20]), "precision", most=10)["total"] == 10
    session = start_session(folder, texts)
    gauge = session.state()["precision"]["gauge"]
    assert gauge["waiting"] > 0 and gauge["total"] + gauge["waiting"] == 10
    assert judge_all(session, "precision")["total"] == len(records(session)) == 30
    gauge = start_session(folder, texts[1:]).state()["precision"]["gauge"]
    assert (gauge["total"], gauge["waiting"], gauge["outdated"]) == (29, 0, 1)


def test_the_verdicts_of_format_1_still_count():
    expected = json.loads((STORED / "format-1.expected.json").read_text(encoding="utf-8"))
    samples = Samples([expected["text"]], [[Entity(*place) for place in expected["judged"]]])
    lines = Decisions.read(STORED / "format-1.decisions.jsonl").records
    gauges = [samples.measure(lines, kind)[0] for kind in ("precision", "recall")]
    assert [(gauge["right"], gauge["total"]) for gauge in gauges] == [(1, 2), (3, 4)]


def test_a_sample_has_whole_documents_and_hardly_changes_with_one_more():
    texts = [f"Document number {number} ends." for number in range(500)]
    sample, share = sample_documents(texts, most_words=500)
    assert len(sample) == 100 and sample == [text for text in texts if text in sample]
    assert share == pytest.approx(0.2, abs=0.01)
    assert len(set(sample) - set(sample_documents(["A new one comes.", *texts], most_words=500)[0])) <= 1


def test_wilsons_interval():
    assert wilson(45, 50) == pytest.approx((0.7864, 0.9565), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


# Retraining


def finished(state, stages=None):
    """The retraining's status, once it has stopped running. `stages` gathers those that it went through."""

    def look():
        status = state()["retraining"]["status"]
        if status["state"] != "running":
            return status
        if stages is not None:
            stages.add(status["stage"])

    return eventually(look, patience=600)


def retrain_anyway(session):
    session.retrain()
    doubt = finished(session.state)
    assert doubt["state"] == "doubtful"
    session.retrain(despite=doubt["message"])
    return finished(session.state)


def test_every_earlier_model_and_every_mode_is_kept(tmp_path):
    folder = save_list_model(tmp_path / "model", [("pain", "Sign"), ("rash", "Sign"), ("itch", "Sign")])
    with closing(start_session(folder, ["pain rash itch"], ListRetraining)) as session:
        folder.chmod(0o700)
        session.path.chmod(0o600)
        for phrase in ("pain", "rash"):
            session.answer({"answer": "reject", "phrase": phrase})
            assert retrain_anyway(session) == {"state": "idle"}
    models = [tmp_path / name for name in ("model", "model.previous", "model.previous-1")]
    assert [len(lexspan.load(model)("pain rash itch")) for model in models] == [1, 2, 3]
    assert session.tagger.model.manifest["training"]["seed"] == 2  # one process did both, with one memory
    if os.name == "posix":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (*models, session.path)] == [0o700] * 3 + [
            0o600
        ]


def test_a_retraining_that_the_servers_end_cuts_short_is_reported(tmp_path):
    folder = save_list_model(tmp_path / "model", [("pain", "Sign")])
    session = start_session(folder, ["pain"], EndlessRetraining)
    session.retrain()
    eventually(lambda: session.state()["retraining"]["status"].get("stage") == "Waiting")
    session.close()
    assert finished(session.state)["state"] == "failed"
    assert "interrupted" in start_session(folder, ["pain"]).state()["notice"]


def test_retraining_refuses_to_lose_what_the_model_learned_from(folder):
    with pytest.raises(lexspan.LexspanError, match="--encoder"):
        start_session(folder, ["Ibuprofen."]).retrain()
    tagger = lexspan.load(folder)
    tagger.model.manifest["training"]["inputs"].append({"role": "annotations", "name": "a", "sha256": ""})
    tagger.save(folder)
    with pytest.raises(lexspan.LexspanError, match="--annotations"):
        start_session(folder, ["Ibuprofen."], encoder="folder").retrain()


def test_a_failed_retraining_keeps_the_model(folder):
    before = model_folder.read(folder)
    with closing(start_session(folder, ["Ibuprofen."], encoder="folder")) as session:
        assert "too little text" in retrain_anyway(session)["message"]
    assert model_folder.read(folder) == before


@contextmanager
def reviewing(*words):
    """A client of `lexspan review`, which is killed at the end."""
    command = [sys.executable, "-m", "lexspan", "review", *words, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=f"{url}/review/", trust_env=False, timeout=None) as client:
                yield client
        finally:
            process.kill()


def test_the_whole_loop(model, encoder, tmp_path):
    folder = tmp_path / "model"
    tagger = lexspan.load(model, terms=[EXAMPLES / "terms.csv", ("with", "Drug", "X1")])
    tagger.model.manifest["training"]["settings"] |= {"epochs": 1, "of_an_earlier_release": 1}
    tagger.save(folder)
    words = [folder, EXAMPLES / "notes.jsonl", "--encoder", encoder]
    synonym = {"answer": "accept", "phrase": "zzz", "label": "Drug", "concept": "X1"}

    def state():
        return client.get("state").json()

    with reviewing(*words) as client:
        for record in ({"answer": "reject", "phrase": "with"}, synonym):
            assert client.post("answer", json=record).status_code == 200
        foreign = {"Origin": "http://localhost:1"}
        assert client.get("state", headers=foreign).status_code == 403
        assert client.post("answer", json=synonym, headers=foreign).status_code == 403
        assert client.post("answer", json={"answer": "accept", "phrase": "x"}).status_code == 400
        assert client.post("retrain", content="{}").status_code == 415
        client.post("retrain", json={})
        eventually((tmp_path / ".model.retraining").exists)
    with reviewing(*words) as client:
        assert "interrupted" in state()["notice"] and state()["retraining"]["unlearned"] == 2
        client.post("retrain", json={})
        assert finished(state, stages := set()) == {"state": "idle"}
        assert stages - {"Starting", "Comparing the two models"}  # training tells its own
        retraining = state()["retraining"]
    assert retraining["unlearned"] == 0
    assert retraining["changes"]["lost"]["top"][0]["answer"] == {"answer": "reject", "phrase": "with"}
    tagger = lexspan.load(folder)
    assert not tagger("with") and [(e.label, e.concept) for e in tagger("zzz")] == [("Drug", "X1")]
    assert tagger.model.manifest["training"]["settings"]["epochs"] == 1
    assert lexspan.load(f"{folder}.previous")("with")


# The decisions file


def test_train_takes_the_decisions(tmp_path, capsys):
    Decisions([{"answer": "reject", "phrase": "Ibuprofen"}]).write(tmp_path / "d.jsonl")
    (tmp_path / "terms.csv").write_text("term,label\nibuprofen,Drug\nzzz,Drug\n", encoding="utf-8")
    words = ["train", "--terms", tmp_path / "terms.csv", "--text", EXAMPLES / "notes.jsonl"]
    words = list(map(str, [*words, "--decisions", tmp_path / "d.jsonl", "--out", tmp_path / "model"]))
    assert main(words) == 1 and "No term of the list ('zzz'" in capsys.readouterr().err
    assert main([*words, "--recipe", "dictionary"]) == 1 and "decisions" in capsys.readouterr().err


def test_a_file_of_something_else_is_left_alone(folder, tmp_path, capsys):
    (path := tmp_path / "notes.jsonl").write_text(content := json.dumps({"text": "a"}), encoding="utf-8")
    assert main(["review", str(folder), str(path), "--decisions", str(path)]) == 1
    assert "line 1" in capsys.readouterr().err and path.read_text(encoding="utf-8") == content


def test_opening_a_file_of_format_1_does_not_change_it(folder, tmp_path):
    path = Path(shutil.copy(stored := STORED / "format-1.decisions.jsonl", tmp_path / "decisions.jsonl"))
    assert len(start_session(folder, ["Ibuprofen."]).state()["answers"]) == 16
    assert path.read_bytes() == stored.read_bytes()
