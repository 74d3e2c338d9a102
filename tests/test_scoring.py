import conlleval
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexspan import Document, Entity, LexspanError, Matcher, formats
from lexspan.scoring import evaluate

TEXT = "aspirin eased the muscle pain but not the rash or fever"


def doc(*spans, text=TEXT, id=1):
    return Document(text, id, [Entity(*span) for span in spans])


def counts(scores):
    return scores["correct"], scores["gold"], scores["predicted"]


def test_each_kind_of_error():
    gold = doc((0, 7, "Drug"), (18, 29, "Symptom"), (42, 46, "Symptom"), (50, 55, "Symptom"))
    guess = doc((0, 7, "Drug"), (8, 13, "Drug"), (25, 29, "Symptom"), (42, 46, "Drug"), (14, 17, "Other"))
    scores = evaluate([gold], [guess])
    assert (scores["precision"], scores["recall"], scores["f1"]) == (1 / 5, 1 / 4, 2 / 9)
    assert scores["overlap"] == {"precision": 2 / 5, "recall": 2 / 4, "f1": 4 / 9, "correct": 2}
    assert scores["errors"] == {"missed": 1, "spurious": 2, "boundary": 1, "label": 1}
    assert {label: counts(part) for label, part in scores["labels"].items()} == {
        "Drug": (1, 1, 3),
        "Other": (0, 0, 1),
        "Symptom": (0, 3, 1),
    }


def test_one_wide_prediction_earns_one_overlap_and_a_neighbour_none():
    assert evaluate([doc((0, 7, "X"), (8, 13, "X"))], [doc((0, 55, "X"))])["overlap"]["correct"] == 1
    assert evaluate([doc((0, 7, "X"))], [doc((7, 13, "X"))])["overlap"]["correct"] == 0


SPANS = st.lists(
    st.tuples(st.integers(0, 8), st.integers(1, 4), st.sampled_from("AB")).map(
        lambda s: (s[0], s[0] + s[1], s[2])
    )
)


@given(SPANS, SPANS)
def test_nested_and_repeated_mentions_each_count_once(gold, guess):
    scores = evaluate([doc(*gold)], [doc(*guess)])
    assert counts(scores) == (len(set(gold) & set(guess)), len(set(gold)), len(set(guess)))
    paired = scores["overlap"]["correct"] + scores["errors"]["label"]
    assert paired + scores["errors"]["missed"] == scores["gold"]
    assert paired + scores["errors"]["spurious"] == scores["predicted"]


TAGS = st.sampled_from(["O", "O", "B-A", "I-A", "B-B", "I-B"])


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=5))
def test_agrees_with_conlleval(tmp_path_factory, sentences):
    def lines(*columns):
        for rows in sentences:
            yield from (" ".join(["word", *(row[n] for n in columns)]) for row in rows)
            yield ""

    paths = [tmp_path_factory.getbasetemp() / name for name in ("gold.conll", "guess.conll")]
    for column, path in enumerate(paths):
        path.write_text("\n".join(lines(column)), encoding="utf-8")
    ours, theirs = evaluate(*map(formats.read, paths)), conlleval.evaluate(lines(0, 1))
    parts = [(ours["labels"][label], part) for label, part in theirs["slots"]["chunks"].items()]
    for mine, reference in [(ours, theirs["overall"]["chunks"]), *parts]:
        assert counts(mine) == tuple(reference["stats"][key] for key in ("correct", "gold", "pred"))
        assert mine["f1"] == pytest.approx(reference["evals"]["f1"])


def test_follows_the_rules_of_livingner_on_its_own_data(shared, tmp_path):
    folder = shared / "data" / "livingner" / "valid"
    header, *gold = (folder / "entities.tsv").read_text(encoding="utf-8").splitlines()
    guess = [row.replace("HUMAN", "SPECIES") for row in gold[300::3]] + gold[300::2]
    guess.append("stranger\tT1\tHUMAN\t0\t5\tmujer")
    (tmp_path / "submission.tsv").write_text("\n".join([header, *guess]), encoding="utf-8")
    truth, claims = ({(c[0], *c[2:5]) for c in (r.split("\t") for r in rows)} for rows in (gold, guess[:-1]))
    scores = evaluate(formats.read(folder), formats.read(tmp_path / "submission.tsv"))
    assert counts(scores) == (len(truth & claims), 7106, len(claims))
    assert scores["documents"]["gold_only"] > 0
    assert scores["documents"]["predicted_only"] == 1


@pytest.mark.parametrize(
    ("gold_ids", "predicted_ids"),
    [("abc", "cba"), ("123", [3, 2, 1]), ([1, 2, 3], [1, 2, 3]), ("aaa", "aaa"), ([None] * 3, "xyz")],
)
def test_documents_pair_whatever_their_ids_and_order(gold_ids, predicted_ids):
    rows = [((0, n, "X"), text) for n, text in enumerate(["one", "two", "three"], 1)]
    gold = [doc(span, text=text, id=id) for (span, text), id in zip(rows, gold_ids, strict=True)]
    guess = [doc(span, text=text, id=id) for (span, text), id in zip(rows[::-1], predicted_ids, strict=True)]
    assert counts(evaluate(gold, guess)) == (3, 3, 3)


def test_equal_texts_pair_by_id_and_then_in_order():
    a, b = doc((0, 7, "X"), id="a"), doc((8, 13, "X"), id="b")
    assert evaluate([a, b], [b, a])["f1"] == 1
    assert evaluate([a, b], [doc((0, 7, "X")), doc((8, 13, "X"))])["f1"] == 1


def test_a_document_that_one_side_lacks_is_missed_or_left_out():
    both = doc((0, 7, "X"))
    scores = evaluate([both, doc((0, 1, "X"), text="a", id=2)], [both, doc((0, 1, "X"), text="b", id=3)])
    assert counts(scores) == (1, 2, 1)
    assert scores["documents"] == {"paired": 1, "gold_only": 1, "predicted_only": 1}


@pytest.mark.parametrize("texts", [(TEXT, ""), ("", TEXT), ("", "")])
def test_mentions_without_their_text_pair_by_id(texts):
    gold, guess = ([doc((0, 7, "X", "aspirin"), text=text)] for text in texts)
    assert evaluate(gold, guess, Matcher([("aspirin", "X")]))["listed"]["recall"] == 1


@pytest.mark.parametrize(
    ("gold", "guess", "message"),
    [
        ([doc()], [], "no document in common.*it is empty"),
        ([doc()], [doc(text="other", id=2)], "no document in common.*aspirin.*other"),
        ([doc()], [doc(text="\ufeff" + TEXT)], r"differ at character 0.*\\ufeff"),
        ([doc()], [doc(text=TEXT[:20])], "differ at character 20"),
        ([doc(), doc(text="a , b", id=2)], [doc(), doc(text="a, b", id="x")], "differ at character 1"),
        ([doc()], [doc((1, 8, "X", "aspirin"), text="")], "'aspirin' at 1-8.*'spirin '"),
        ([doc(), doc(text="other")], [doc((0, 2, "X"), text="")], "several documents have its id"),
    ],
)
def test_documents_that_do_not_compare_are_refused(gold, guess, message):
    with pytest.raises(LexspanError, match=message):
        evaluate(gold, guess)


def test_a_name_is_listed_when_a_term_spells_all_of_it():
    gold = doc((0, 7, "Drug"), (18, 29, "Symptom"), (42, 46, "Symptom"), (50, 55, "Symptom"))
    matcher = Matcher([("Aspirin", "Drug"), ("pain", "Symptom")])
    scores = evaluate([gold], [doc((0, 7, "Drug"), (42, 46, "Symptom"))], matcher)
    assert scores["listed"] == {"recall": 1, "correct": 1, "gold": 1}
    assert scores["unlisted"] == {"recall": 1 / 3, "correct": 1, "gold": 3}
