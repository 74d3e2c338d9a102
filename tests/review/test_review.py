import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest
from conftest import EXAMPLES
from playwright.sync_api import expect, sync_playwright

import lexspan
from lexspan import Document
from lexspan.cli import main
from lexspan.model import folder as model_folder
from lexspan.review.quality import wilson
from lexspan.review.retraining import Retraining, Source
from lexspan.review.session import Session
from lexspan.terms.decisions import Decisions

MARKUP = "😀 <img src=x onerror=\"document.title='run'\"> <b>Ibuprofen</b>"


@pytest.fixture
def folder(model, tmp_path):
    """A copy of the model that retrains in a moment, and whose list holds a mistake."""
    tagger = lexspan.load(model, terms=[EXAMPLES / "terms.csv", ("with", "Drug", "X1")])
    tagger.model.manifest["training"]["settings"] |= {"epochs": 1, "teacher_epochs": 1}
    tagger.save(tmp_path / "model")
    return tmp_path / "model"


@contextmanager
def reviewing(folder, *words):
    command = [sys.executable, "-m", "lexspan", "review", folder, *words, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
        finally:
            process.kill()


@pytest.fixture
def page(chromium):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        context, faults = browser.new_context(), []
        context.on("weberror", faults.append)
        context.on(
            "request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url)
        )
        expect.set_options(timeout=30_000)
        yield context.new_page()
        assert not faults


def saved(folder):
    return Decisions.read(f"{folder}.decisions.jsonl").records


def press(page, key, answers):
    page.keyboard.press(key)
    expect(page.locator("#answered")).to_contain_text(f"{answers} answer")


def visit(page, name):
    """A link's view, once it is shown: the click returns while the earlier one is still there."""
    link = page.get_by_role("navigation").get_by_role("link", name=name)
    link.click()
    view = page.locator(f'[data-view="{link.get_attribute("href")[1:]}"]')
    expect(view).to_be_visible()
    return view


def test_the_whole_loop(folder, encoder, page):
    phrase = page.locator("#phrase bdi")
    with reviewing(folder, EXAMPLES / "notes.jsonl", "--encoder", encoder) as url:
        page.goto(url)
        expect(phrase).to_have_text("with")  # the listed mistake matters most
        expect(page.locator("#why")).to_contain_text("On your list")
        press(page, "n", 1)
        second = phrase.inner_text()
        press(page, "s", 2)
        press(page, "u", 1)
        expect(phrase).to_have_text(second)
        page.keyboard.press("2")
        press(page, "y", 2)
        third = page.locator("#contexts .active mark").inner_text()
        page.keyboard.press("ArrowRight")
        longer = phrase.inner_text()
        page.keyboard.press("1")
        press(page, "y", 3)
    assert longer.startswith(third) and len(longer) > len(third)
    assert saved(folder) == [
        {"answer": "reject", "phrase": "with"},
        {"answer": "accept", "phrase": second, "label": "Symptom"},
        {"answer": "accept", "phrase": longer, "label": "Drug", "corrects": third},
    ]
    page.keyboard.press("n")
    expect(page.locator("#error")).to_contain_text("not saved")

    with reviewing(folder, EXAMPLES / "notes.jsonl", "--encoder", encoder) as url:  # after a kill
        page.goto(url)
        expect(page.locator("#answered")).to_have_text("3 answers")
        other = page.context.new_page()
        other.goto(url)
        expect(other.locator("#answered")).to_have_text("3 answers")
        press(other, "s", 4)
        press(page, "s", 5)

        visit(page, "Retrain")
        expect(page.locator("#pending")).to_contain_text("3 answers")
        page.get_by_role("button", name="Retrain").click()
        expect(page.locator("#running")).to_be_visible()
        assert lexspan.load(folder)("with")  # the earlier model is still whole
        expect(page.locator("#stage")).to_contain_text("Training", timeout=300_000)
        expect(page.locator("#lost tr").first).to_contain_text("with", ignore_case=True, timeout=300_000)
        expect(page.locator("#pending")).to_contain_text("No new answers")
        visit(page, "Try it")
        page.fill("#text", f"with {longer}")
        expect(page.locator("#mentions tbody td").first).to_have_text(longer)
    tagger = lexspan.load(folder)
    assert not tagger("with") and [(e.label, e.source) for e in tagger(longer)] == [("Drug", "list")]
    assert tagger.model.manifest["training"]["settings"]["epochs"] == 1
    assert lexspan.load(f"{folder}.previous")("with")


def test_checks_and_pasted_text_show_markup_as_text(model, tmp_path, page):
    folder = tmp_path / "model"
    lexspan.load(model, terms=[("ibuprofen", "<i>Drug", "D7")], threshold=0.5).save(folder)
    (tmp_path / "a.txt").write_text(f"{MARKUP} and ibuprofen, ibuprofen or zzz qqq", encoding="utf-8")
    with reviewing(folder, tmp_path / "a.txt") as url:
        page.goto(url)
        expect(page.locator("#contexts")).to_contain_text(MARKUP)

        gauge = visit(page, "Precision").locator(".gauge")
        expect(gauge).to_contain_text("precision appears")
        for key, reading in (("y", "1 of 1"), ("y", "2 of 2"), ("u", "1 of 1"), ("n", "9% to 91%. 1 of 2")):
            page.keyboard.press(key)
            expect(gauge).to_contain_text(reading)

        view = visit(page, "Recall")
        passage, gauge = view.locator(".passage"), view.locator(".gauge")
        expect(passage).to_contain_text("zzz qqq")
        tagged = passage.locator("mark").count()
        passage.locator("mark").first.click()
        passage.get_by_text("zzz").drag_to(passage.get_by_text("qqq"))
        expect(passage.locator("mark.missed")).to_contain_text("zzz qqq")
        page.keyboard.press("y")
        expect(gauge).to_contain_text(f"{tagged - 1} of {tagged} found, in 1 passage")

        visit(page, "Try it")
        page.fill("#text", MARKUP)
        expect(page.locator("#mentions tr", has_text="D7")).to_have_text(
            re.compile(r"^Ibuprofen<i>Drug\d\.\d\dlist")
        )
        assert page.locator("main img, main i").count() == 0 and page.title() == "lexspan review"

        with httpx.Client(base_url=url, trust_env=False) as client:
            record, foreign = {"answer": "reject", "phrase": "x"}, {"Origin": "http://localhost:1"}
            assert client.get("/review/state", headers=foreign).status_code == 403
            assert client.post("/review/answer", json=record, headers=foreign).status_code == 403
            assert client.post("/review/retrain", content="{}").status_code == 415
            assert client.post("/review/answer", json={"answer": "accept", "phrase": "x"}).status_code == 400
    assert [record["answer"] for record in saved(folder)] == ["precision", "precision", "recall"]


def session(folder, texts, **more):
    source = Source([Document(text) for text in texts].copy, ["notes"])
    return Session(folder, folder.with_name("d.jsonl"), Retraining(source, **more))


def test_the_questions_run_out(folder):
    review = session(folder, ["Ibuprofen \ud800 with food."])
    while question := review.state()["question"]:
        review.answer({"answer": "skip", "phrase": question["phrase"]})
    assert review.state()["answered"] >= 2
    assert session(folder, ["..."]).state()["question"] is None


def test_a_longer_name_takes_its_uses_out_of_the_question(folder):
    review = session(folder, ["Tea with lemon."] * 9 + ["Go with care."] * 9)
    assert review.state()["question"]["count"] == 18
    review.answer({"answer": "accept", "phrase": "Tea with", "label": "Drug", "corrects": "with"})
    question = review.state()["question"]
    assert (question["phrase"], question["count"]) == ("with", 9)


def test_a_failed_retraining_keeps_the_model(folder, encoder):
    review, before = session(folder, ["Ibuprofen."], encoder=str(encoder)), model_folder.read(folder)
    review.retrain()
    while review.training["state"] == "running":
        time.sleep(0.1)
    assert "too little text" in review.training["error"] and model_folder.read(folder) == before


def test_retraining_refuses_to_lose_what_the_model_learned_from(folder, encoder):
    with pytest.raises(lexspan.LexspanError, match="--encoder"):
        session(folder, ["Ibuprofen."]).retrain()
    tagger = lexspan.load(folder)
    tagger.model.manifest["training"]["inputs"].append(
        {"role": "annotations", "name": "a.jsonl", "sha256": ""}
    )
    tagger.save(folder)
    with pytest.raises(lexspan.LexspanError, match="--annotations"):
        session(folder, ["Ibuprofen."], encoder=str(encoder)).retrain()


def test_train_takes_the_decisions(tmp_path, capsys):
    Decisions([{"answer": "reject", "phrase": "Ibuprofen"}]).write(tmp_path / "d.jsonl")
    (tmp_path / "terms.csv").write_text("term,label\nibuprofen,Drug\nzzz,Drug\n", encoding="utf-8")
    words = ["train", "--terms", tmp_path / "terms.csv", "--text", EXAMPLES / "notes.jsonl"]
    words = list(map(str, [*words, "--decisions", tmp_path / "d.jsonl", "--out", tmp_path / "model"]))
    assert main(words) == 1 and "No term of the list ('zzz'" in capsys.readouterr().err
    assert main([*words, "--recipe", "dictionary"]) == 1 and "decisions" in capsys.readouterr().err


def test_a_file_of_something_else_is_left_alone(model, tmp_path, capsys):
    (path := tmp_path / "notes.jsonl").write_text(content := json.dumps({"text": "a"}), encoding="utf-8")
    assert main(["review", str(model), str(path), "--decisions", str(path)]) == 1
    assert "line 1" in capsys.readouterr().err and path.read_text(encoding="utf-8") == content


def test_wilsons_interval():
    assert wilson(45, 50) == pytest.approx((0.7864, 0.9565), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
