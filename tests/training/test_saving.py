"""Writing a model folder over an earlier one."""

import subprocess
import sys

import pytest

import lexspan
from lexspan.model.folder import pack_terms, unpack_terms
from lexspan.terms.term import Term

KILLED_SAVE = """
import os, sys, lexspan
tagger, renames = lexspan.load(sys.argv[1], threshold=0.3), []
def die_at_a_rename(event, arguments):
    if event == "os.rename":
        renames.append(arguments)
        if len(renames) == int(sys.argv[2]):
            os._exit(9)
sys.addaudithook(die_at_a_rename)
tagger.save(sys.argv[1])
"""


@pytest.fixture
def saved(tmp_path):
    lexspan.train([("fever", "Sign")], recipe="dictionary").save(tmp_path / "model")
    return tmp_path / "model"


def test_an_unedited_card_is_replaced_and_an_edited_one_is_kept(saved):
    card, spare = saved / "README.md", saved / "README.lexspan.md"
    lexspan.load(saved, threshold=0.6).save(saved)
    assert "Threshold: 0.6" in card.read_text("utf-8")
    assert not spare.exists()

    edited = card.read_bytes() + b"Approved for the ward.\n"
    card.write_bytes(edited)
    for threshold in (0.7, 0.8):
        lexspan.load(saved, threshold=threshold).save(saved)
        assert card.read_bytes() == edited
        assert f"Threshold: {threshold}" in spare.read_text("utf-8")


@pytest.mark.parametrize("rename", [1, 2])
def test_a_kill_during_save_leaves_a_whole_model(saved, rename):
    (saved / "mine.txt").write_bytes(b"mine")
    assert (
        subprocess.run([sys.executable, "-c", KILLED_SAVE, saved, str(rename)], check=False).returncode == 9
    )
    assert [entity.text for entity in lexspan.load(saved)("A fever.")] == ["fever"]
    assert (saved / "mine.txt").read_bytes() == b"mine"
    assert list(saved.parent.iterdir()) == [saved]


def test_the_flags_of_terms_and_exclusions_are_kept():
    terms = [Term("R", "Skill", "1", "R", cased=True), Term("git", "Skill")]
    excluded = [Term("R&D", "", blocks=True), Term("access", "", cased=True)]
    assert unpack_terms(pack_terms(terms, excluded)) == (terms, excluded)
