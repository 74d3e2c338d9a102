import shutil
import subprocess
import sys

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span

import lexspan

TERMS = [["aspirin", "Drug", "D1", "Aspirin"], ["codeine", "Drug"], ["back pain", "Sign"], ["头痛", "Sign"]]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("lexspan", config=config)
    return nlp


def offsets(spans):
    return [(span.start_char, span.end_char, span.label_) for span in spans]


@pytest.fixture(scope="module")
def nlp():
    return pipeline(terms=TERMS)


def test_mentions_carry_their_details_through_a_docbin(nlp):
    saved = DocBin(docs=[nlp("Take aspirin for back pain.")], store_user_data=True).to_bytes()
    [doc] = DocBin().from_bytes(saved).get_docs(nlp.vocab)
    assert offsets(doc.ents) == offsets(doc.spans["lexspan"]) == [(5, 12, "Drug"), (17, 26, "Sign")]
    assert doc.ents[0].kb_id_ == "D1"
    assert doc.ents[0]._.lexspan == {"score": 1, "source": "list", "name": "Aspirin"} | dict.fromkeys(
        ["guessed", "negated", "uncertain", "other_person"], False
    )


PIECES = st.sampled_from(["aspirin", "codeine", "back", "pain", "头痛", "我", "😀", "x", *"  +_.|\n\xa0"])


@given(st.lists(st.lists(PIECES).map("".join), max_size=5))
def test_offsets_are_exact_wherever_spacy_ends_its_tokens(nlp, texts):
    matcher = lexspan.Matcher(map(tuple, TERMS))
    for text, doc in zip(texts, nlp.pipe(texts, batch_size=2), strict=True):
        assert doc.text == text
        assert offsets(doc.ents) == [(e.start, e.end, e.label) for e in matcher(text)]
        assert not doc or not doc.has_annotation("DEP")


def test_splitting_a_token_keeps_the_work_of_earlier_components(nlp):
    doc = Doc(
        nlp.vocab,
        ["Try", "aspirin+codeine", "Monday", "helps"],
        tags=["VB", "NN", "NNP", "VBZ"],
        lemmas=["try", "aspirin+codeine", "Monday", "help"],
        heads=[0, 0, 3, 3],
        deps=["ROOT", "dobj", "nsubj", "ROOT"],
        ents=["O", "B-ORG", "B-DATE", "O"],
    )
    doc.spans["days"] = [Span(doc, 2, 3, "DAY")]
    doc.spans["days"].attrs["by"] = "calendar"
    doc.cats, doc.user_data = {"advice": 1}, {"ward": 7}
    [(doc, context)] = nlp.pipe([(doc, "context")], as_tuples=True)
    assert (doc.cats, doc.user_data["ward"], context) == ({"advice": 1}, 7, "context")
    assert [token.lemma_ for token in doc] == ["try", "aspirin", "+", "codeine", "Monday", "help"]
    assert [(e.text, e.label_) for e in doc.ents] == [
        ("aspirin", "Drug"),
        ("codeine", "Drug"),
        ("Monday", "DATE"),
    ]
    assert offsets(doc.spans["days"]) == [(20, 26, "DAY")]
    assert doc.spans["days"].attrs == {"by": "calendar"}
    assert [token.tag_ for token in doc] == ["VB", "NN", "NN", "NN", "NNP", "VBZ"]
    assert [token.head.i for token in doc] == [0, 0, 1, 1, 5, 5]
    assert [sentence.text for sentence in doc.sents] == ["Try aspirin+codeine", "Monday helps"]


def test_splitting_a_token_keeps_a_sentencizers_sentences(nlp):
    doc = Doc(nlp.vocab, ["aspirin+codeine", "Next", "我头痛"], sent_starts=[True, True, False])
    assert [sentence.text for sentence in nlp(doc).sents] == ["aspirin+codeine", "Next 我头痛"]


def test_a_saved_pipeline_needs_no_other_file(model, tmp_path):
    shutil.copytree(model, tmp_path / "model")
    terms = tmp_path / "more.csv"
    terms.write_text("term,label\nzorblax,Drug\n", encoding="utf-8")
    text = "Zorblax and ibuprofen eased the headache."
    expected = [(e.start, e.end, e.label) for e in lexspan.load(model, terms=terms)(text)]
    assert (0, 7, "Drug") in expected
    pipeline(model=str(tmp_path / "model"), terms=str(terms)).to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    terms.unlink()
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    doc = spacy.load(tmp_path / "saved")(text)
    assert offsets(doc.spans["lexspan"]) == expected


def test_a_saved_list_keeps_its_concepts(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert [ent.kb_id_ for ent in spacy.load(tmp_path)("aspirin or codeine").ents] == ["D1", ""]


def test_it_needs_a_model_or_terms():
    with pytest.raises(lexspan.LexspanError, match=r"model.*terms"):
        pipeline()


def test_flags_follow_the_pipelines_language():
    nlp = spacy.blank("es")
    nlp.add_pipe("lexspan", config={"terms": [["tos", "Sign"], ["fiebre", "Sign"]]})
    assert [ent._.lexspan["negated"] for ent in nlp("Fiebre sin tos").ents] == [False, True]


def test_a_saved_pipeline_keeps_its_cues(tmp_path):
    cues = tmp_path / "cues.toml"
    cues.write_text('negated.before = ["nix"]', encoding="utf-8")
    pipeline(terms=TERMS, context=str(cues)).to_disk(tmp_path / "saved")
    cues.unlink()
    doc = spacy.load(tmp_path / "saved")("nix aspirin. no codeine")
    assert [ent._.lexspan["negated"] for ent in doc.ents] == [True, False]


def test_spacy_finds_the_component_in_a_fresh_process():
    script = f"import spacy; spacy.blank('en').add_pipe('lexspan', config={{'terms': {TERMS!a}}})"
    subprocess.run([sys.executable, "-c", script], check=True)
