import pickle
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexspan
from lexspan import LexspanError, Matcher
from lexspan.text.words import BLOCK

MARKED = re.compile(r"\[([^\]|]+)\|?(\w*)\]")
LETTERS = {"negated": "N", "uncertain": "U", "other_person": "P"}
MATCHER = Matcher({"Symptom": ["rash", "fever", "chest pain", "no appetite"]})


def flags(entities):
    return [(e.text, "".join(LETTERS[flag] for flag in LETTERS if getattr(e, flag))) for e in entities]


def cases():
    for line in Path(__file__).with_name("context_cases.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("language "):
            language = line.split()[1]
        elif line and not line.startswith("#"):
            yield language, line.replace("\\n", "\n")


@pytest.mark.parametrize(("language", "case"), list(cases()))
def test_a_sentence_gets_its_flags(language, case):
    expected, text = MARKED.findall(case), MARKED.sub(r"\1", case)
    matcher = Matcher({"X": [name for name, _ in expected]}, language=language)
    assert flags(matcher(text)) == expected
    retyped = unicodedata.normalize("NFD", text).upper().replace("\n", "\r\n").replace("'", "’")
    if "\n" not in text:  # whether a line was wrapped is told by its case
        assert [held for _, held in flags(matcher(retyped))] == [held for _, held in expected]


def test_a_cue_inside_a_mention_is_part_of_its_name():
    assert flags(MATCHER("No appetite or fever")) == [("No appetite", ""), ("fever", "")]


def test_a_model_flags_too_and_training_is_spared(model):
    tagger = lexspan.load(model, exclude=["mother"])  # which a random encoder may take for a name
    text = "No fever, but my mother took aspirin."
    assert flags(tagger(text)) == [("fever", "N"), ("aspirin", "P")]
    assert flags(next(tagger.mentions([text]))) == [("fever", ""), ("aspirin", "")]
    for options in ({"context": "es"}, {"language": "es-MX"}):
        assert flags(lexspan.load(model, **options)("Sin fever")) == [("fever", "N")]


PIECES = [
    "no",
    "not",
    "longer",
    "denies",
    "rash",
    "chest pain",
    "or",
    ",",
    ".",
    ":",
    "\n",
    "-",
    "mother had",
    "if",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join), max_size=6))
def test_no_flag_depends_on_a_neighbouring_text(texts):
    assert list(MATCHER.pipe(texts)) == [MATCHER(text) for text in texts]


@pytest.mark.parametrize("shift", [-30, -12, -5, -1, 0])
def test_a_scope_runs_across_the_cut_in_a_long_document(shift):
    text = (
        ("so " * BLOCK)[: BLOCK + shift - 2]
        + ". No evidence of chest pain or rash. "
        + "so " * BLOCK
        + "fever"
    )
    expected = [("chest pain", "N"), ("rash", "N"), ("fever", "")]
    assert [flags(found) for found in MATCHER.pipe(["no rash", "", text, "rash"])][2] == expected


@pytest.mark.parametrize(
    "piece", ["no ", "no rash, ", "rash ", "rash negative ", "mother ", "(rash ", "no\n"]
)
def test_a_text_of_nothing_but_cues_is_tagged_to_its_end(piece):
    assert flags(MATCHER(piece * 5_000 + ". No fever"))[-1] == ("fever", "N")


def test_a_language_is_added_with_one_file_and_travels_with_a_copy(tmp_path):
    cues = tmp_path / "de.toml"
    source = '[negated]\nbefore = ["kein{|e|en}|ohne"]\n[words]\nor = ["oder"]\nstop = ["außer"]\n'
    cues.write_text(source.replace("\n", "\r\n"), encoding="utf-8-sig")
    terms, text = {"X": ["Fieber", "Husten", "Übelkeit"]}, "Kein Fieber oder Husten außer Übelkeit"
    copy = pickle.dumps(Matcher(terms, language="de", context=cues))
    cues.unlink()
    assert flags(pickle.loads(copy)(text)) == [("Fieber", "N"), ("Husten", "N"), ("Übelkeit", "")]


def test_a_file_can_extend_a_built_in_language(tmp_path):
    cues = tmp_path / "ours.toml"
    cues.write_text('extends = "en"\nnegated.before = ["nix"]\nwords.plain = ["zero"]', encoding="utf-8")
    found = Matcher({"X": ["leak"]}, context=cues)("nix leak. no leak. zero leak.")
    assert [entity.negated for entity in found] == [True, True, False]


@pytest.mark.parametrize("options", [{"context": "none"}, {"language": "pt"}])
def test_without_cues_nothing_is_flagged(options):
    matcher = pickle.loads(pickle.dumps(Matcher({"X": ["peito"]}, **options)))
    assert flags(matcher("dor no peito")) == [("peito", "")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("[negated\n", "not TOML.*line 1"),
        ("", "no cue"),
        ('[negation]\nbefore = ["no"]', "'negation' is not a known table"),
        ('[negated]\npre = ["no"]', "has no 'pre'. It takes before"),
        ('[negated]\nbefore = "no"', "must be a list"),
        ('[negated]\nbefore = ["kein{e"]', "braces"),
        ('[negated]\nbefore = ["0"]', "only dashes, stops or numerals"),
        ('extends = "xx"', "Choose one of en, es"),
        (f'[negated]\nbefore = ["{"{a|b|c}" * 40}"]', "past the limit"),
    ],
)
def test_a_faulty_file_is_refused_at_once(tmp_path, source, message):
    (tmp_path / "cues.toml").write_text(source, encoding="utf-8")
    with pytest.raises(LexspanError, match=f"cues.toml.*{message}"):
        Matcher({"X": ["leak"]}, context=tmp_path / "cues.toml")


def test_an_unknown_context_lists_the_known_ones():
    with pytest.raises(LexspanError, match="en, es or none"):
        Matcher({"X": ["leak"]}, context="de")
    with pytest.raises(LexspanError, match="two-letter"):
        Matcher({"X": ["leak"]}, language="Spanish")


@pytest.mark.parametrize("dtype", [object, "string", "str", "category"])
def test_a_column_with_empty_cells_is_tagged_row_for_row(dtype):
    pandas = pytest.importorskip("pandas")
    column = pandas.Series(["no rash", None, float("nan"), pandas.NA, "fever"], dtype=dtype)
    assert list(map(flags, MATCHER.pipe(column))) == [[("rash", "N")], [], [], [], [("fever", "")]]
