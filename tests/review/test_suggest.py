import csv
import io
import json
import subprocess
import sys

import pytest
from conftest import EXAMPLES

import lexspan
from lexspan.cli import main
from lexspan.terms.lists import read_lists, read_terms

NOTES = str(EXAMPLES / "notes.jsonl")


def rows(capsys, *words):
    assert main(["suggest", *map(str, words)]) == 0
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def test_every_new_name_is_listed_once_best_first(model, notes, capsys):
    found = rows(capsys, model, NOTES)
    tagged = [e for entities in lexspan.load(model).pipe(notes) for e in entities if e.source == "model"]
    assert ",".join(found[0]) == "term,label,count,score,example,concept,name,confidence,reject"
    assert sum(int(row["count"]) for row in found) == len(tagged) > 0
    assert len({row["term"].lower() for row in found}) == len(found)
    assert found == sorted(found, key=lambda row: -float(row["score"]))
    assert all(row["term"].lower().removesuffix("s") in row["example"].lower() for row in found)
    assert rows(capsys, model, NOTES, "--top", 2) == found[:2]


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_the_file_is_a_term_list(model, tmp_path, capsys, name):
    expected = [(row["term"], row["label"], row["concept"] or None) for row in rows(capsys, model, NOTES)]
    assert main(["suggest", str(model), NOTES, "--out", str(tmp_path / name)]) == 0
    assert [term[:3] for term in read_terms(tmp_path / name)] == expected


def test_doubtful_terms_make_an_exclusion_list(model, tmp_path):
    lexspan.load(model, terms=[EXAMPLES / "terms.csv", ("the", "Drug")]).save(tmp_path / "model")
    out = tmp_path / "doubtful.csv"
    assert (
        main(["suggest", str(tmp_path / "model"), NOTES, "--doubtful", "--top", "1", "--out", str(out)]) == 0
    )
    matcher = lexspan.Matcher([("the", "Drug"), ("aspirin", "Drug")], exclude=out)
    assert [entity.text for entity in matcher("Take the aspirin.")] == ["aspirin"]


def test_an_input_is_not_overwritten(model, tmp_path, capsys):
    (path := tmp_path / "notes.csv").write_text("text\nSome aspirin.\n", encoding="utf-8")
    assert main(["suggest", str(model), str(path), "--out", str(path)]) == 1
    assert "would be lost" in capsys.readouterr().err


def test_suggesting_and_asking_need_no_torch(model):
    words = json.dumps(["suggest", str(model), NOTES])
    code = (
        f"import sys, lexspan.cli.review; assert not lexspan.cli.main({words}) and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_kept_rows_become_synonyms_and_deleted_ones_stay_rejected(model, notes, tmp_path, capsys):
    first, second, third = rows(capsys, model, NOTES, "--top", 3)
    listed = [EXAMPLES / "terms.csv", (first["term"] + "q", first["label"], "D9", "Nine")]
    lexspan.load(model, terms=listed).save(tmp_path / "model")
    out = tmp_path / "new.csv"
    words = ["suggest", str(tmp_path / "model"), NOTES, "--top", "3", "--out", str(out)]
    assert main(words) == 0
    lines = out.read_text(encoding="utf-8-sig").splitlines()
    assert float(next(csv.DictReader(lines))["confidence"]) > 0.5
    out.write_text("\n".join(lines[:2] + lines[3:]), encoding="utf-8")

    tagger = lexspan.load(model, terms=[*listed, out])
    found = {e.text.lower(): (e.concept, e.name) for entities in tagger.pipe(notes) for e in entities}
    assert found[first["term"].lower()] == ("D9", "Nine")
    assert second["term"].lower() not in found

    tagger.save(tmp_path / "model")
    assert main(words) == 0  # over the same file, which loses neither kind of answer
    terms, excluded = read_lists(out, None)
    assert [term.text for term in terms[:2]] == [first["term"], third["term"]]
    assert [term.text for term in excluded] == [second["term"]]


def test_untagged_phrases_near_the_list(model, tmp_path, capsys):
    lexspan.load(model, terms=[("gearbox", "Part", "P1")], threshold=1).save(tmp_path / "model")
    (tmp_path / "in.jsonl").write_text('{"text": "The gearbx is on the table."}\n' * 3, encoding="utf-8")
    best = rows(capsys, tmp_path / "model", tmp_path / "in.jsonl", "--untagged")[0]
    assert [best[column] for column in ("term", "label", "count", "concept")] == ["gearbx", "Part", "3", "P1"]
