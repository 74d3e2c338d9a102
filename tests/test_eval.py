import json
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from lexspan.cli import main

MARKUP = "<img src=x onerror=alert(1)> $title"


def save(name, *records):
    lines = []
    for text, mentions in records:
        entities = [{"start": text.index(m), "end": text.index(m) + len(m), "label": k} for m, k in mentions]
        lines.append(json.dumps({"text": text, "entities": entities}))
    Path(name).write_text("\n".join(lines), encoding="utf-8")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = ["aspirin for back pain", "a rash", "Rash and fever", MARKUP]
    gold = [
        [("aspirin", "Drug"), ("back pain", "Sign")],
        [("rash", "Sign")],
        [("Rash", "Sign"), ("fever", "Sign")],
        [],
    ]
    guess = [[("aspirin", "Drug"), ("pain", "Sign")], [], [], [(MARKUP, "Drug")]]
    save("gold.jsonl", *zip(texts, gold, strict=True))
    save("guess.jsonl", *zip(texts, guess, strict=True))


def test_table(capsys):
    Path("terms.txt").write_text("aspirin\nfever\n", encoding="utf-8")
    assert main(["eval", "gold.jsonl", "guess.jsonl", "--terms", "Any=terms.txt"]) == 0
    assert capsys.readouterr().out == (
        "label    precision  recall    F1  overlap F1  gold  predicted\n"
        "Drug          50.0   100.0  66.7        66.7     1          2\n"
        "Sign           0.0     0.0   0.0        40.0     4          1\n"
        "overall       33.3    20.0  25.0        50.0     5          3\n\n"
        "Errors: 3 missed, 1 spurious, 1 boundary, 0 label.\n"
        "Recall on listed names: 50.0 (1 of 2).\n"
        "Recall on unlisted names: 0.0 (0 of 3).\n"
    )


def test_conll_gold_against_json_lines_with_other_labels(capsys):
    Path("gold.conll").write_text("a O\nrash B-SIGN\n\naspirin B-Drug\nhelps O\n", encoding="utf-8")
    save("guess.jsonl", ("aspirin helps", [("aspirin", "Drug")]), ("a rash", [("rash", "Sign")]))
    for more, f1 in (([], 0.5), (["--rename", "SIGN=Sign"], 1)):
        assert main(["eval", "gold.conll", "guess.jsonl", "--json", *more]) == 0
        out, err = capsys.readouterr()
        assert json.loads(out)["f1"] == f1
        assert ("--rename" in err) == (not more)


@pytest.mark.parametrize(
    ("order", "note"),
    [
        (["gold.jsonl", "raw.jsonl"], "count as missed: 3"),
        (["gold.jsonl", "raw.jsonl"], "predictions hold no mentions"),
        (["raw.jsonl", "gold.jsonl"], "left out: 3"),
        (["raw.jsonl", "gold.jsonl"], "gold holds no annotations"),
    ],
)
def test_a_misleading_score_is_explained(capsys, order, note):
    save("raw.jsonl", ("a rash", []))
    assert main(["eval", *order]) == 0
    assert note in capsys.readouterr().err


def test_an_unreadable_record_fails_the_run_and_shows_in_the_report(capsys):
    with Path("guess.jsonl").open("a", encoding="utf-8") as file:
        file.write("\n{broken\n")
    assert main(["eval", "gold.jsonl", "guess.jsonl", "--report", "report.html"]) == 1
    assert "guess.jsonl, line 5" in capsys.readouterr().err
    assert "could not be read" in Path("report.html").read_text(encoding="utf-8")


def test_other_texts_give_no_score(capsys):
    save("guess.jsonl", ("something else", []))
    assert main(["eval", "gold.jsonl", "guess.jsonl", "--report", "report.html"]) == 1
    out, err = capsys.readouterr()
    assert not out
    assert "tag the gold file itself" in err
    assert not Path("report.html").exists()


def test_the_report_never_replaces_an_input():
    before = Path("gold.jsonl").read_bytes()
    assert main(["eval", "gold.jsonl", "guess.jsonl", "--report", "gold.jsonl"]) == 1
    assert Path("gold.jsonl").read_bytes() == before


def test_the_report_in_a_browser(tmp_path, chromium):
    assert main(["eval", "gold.jsonl", "guess.jsonl", "--report", "report.html"]) == 0
    address, requests = (tmp_path / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.locator(".figures b").all_inner_texts() == ["33.3", "20.0", "25.0"]
        assert page.locator("#missed summary").all_text_contents() == ["2 rashSign", "1 feverSign"]
        assert page.locator("#spurious summary").text_content() == f"1 {MARKUP}Drug"
        page.get_by_role("searchbox").fill("BACK")
        page.locator("summary:visible").click()
        assert page.locator("dd mark:visible").all_text_contents() == ["back painSign", "painSign"]
        assert page.locator("dd:visible").first.text_content() == "aspirin for back painSign"
    assert requests == [address]
