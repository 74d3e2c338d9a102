"""What the default recipe learns. The tests with a real encoder download it once."""

import os
import random
import subprocess
import sys
from itertools import product

import pytest
from conftest import EXAMPLES
from tokenizers import Tokenizer

import lexspan
from lexspan import Document, Entity, formats
from lexspan.model.features import WORD_PIECES, Pieces
from lexspan.review.phrases import doubtful
from lexspan.scoring import evaluate
from lexspan.terms.decisions import Decisions
from lexspan.training.data.language import ENGLISH
from lexspan.training.labelling.weak import NOTHING_LEARNED

LISTED = [
    "Excel",
    "Python",
    "Java",
    "Access",
    "Docker",
    "Linux",
    "Tableau",
    "Oracle",
    "React",
    "C#",
    "Vue.js",
]
LISTED += ["Kubernetes", "Salesforce", "Photoshop", "Power BI", "Visual Basic", "Terraform", "Jira", "Node"]
UNLISTED = ["C++", "Ansible", "Scala", "Jenkins", "Angular", "Matlab", "Django", "Hadoop", "Redis", "Kotlin"]
ASKING = [
    "You have worked with {} and {} for some years.",
    "Experience of {} or {} is essential.",
    "Our team builds its reports in {} and {} every week.",
    "We would like someone who knows {}, and ideally {} too.",
]
OFFERING = [
    "Staff get free gym access and a pension.",
    "The office has step-free access and a quiet kitchen.",
    "You will react calmly when plans change.",
    "We offer paid leave, and lunch on Fridays.",
    "The salary depends on your experience.",
    "Please apply before the end of the month.",
]
FIRST_NAMES = ["Anna", "Peter", "Maria", "David", "Laura", "Thomas", "Helen", "Martin", "Sofia", "Daniel"]
SURNAMES = [a + b for a, b in product(["Ash", "Brom", "Cald", "Dun", "Farn"], ["ley", "well", "ton", "ford"])]
SIGNING = [
    "For details, write to {}.",
    "{} will lead the interviews.",
    "You will report to {} in the spring.",
]


def found(tagger, text):
    return [entity.text for entity in tagger(text)]


@pytest.fixture(scope="module")
def real_encoder():
    """The default English encoder's folder. Another process fetches it, since this one is offline."""
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    script = (
        f"import huggingface_hub as hub; print(hub.snapshot_download({ENGLISH!r}, allow_patterns={files}))"
    )
    online = {
        name: value for name, value in os.environ.items() if name not in ("HF_HUB_OFFLINE", "HF_HUB_CACHE")
    }
    fetch = subprocess.run([sys.executable, "-c", script], env=online, capture_output=True, encoding="utf-8")
    if fetch.returncode:
        pytest.skip(f"{ENGLISH} is not cached, and cannot be downloaded")
    return fetch.stdout.strip()


@pytest.fixture(scope="module")
def adverts(real_encoder):
    """A model of made-up job adverts, from a long list of which little is in them."""
    rng = random.Random(0)
    skills = [*LISTED[:-1], "Node.js", *UNLISTED]

    def advert():
        initial = rng.choice(["", "", "", "", "K. ", "W. "])
        person = f"{rng.choice(FIRST_NAMES)} {initial}{rng.choice(SURNAMES)}"
        asking = rng.choice(ASKING).format(*rng.sample(skills, 2))
        return " ".join([asking, rng.choice(OFFERING), rng.choice(SIGNING).format(person)])

    absent = [f"Toolkit {number}" for number in range(1000)]
    terms = [(skill, "Skill") for skill in [*LISTED, *absent, "before"]]
    return lexspan.train(
        terms + [(name, "Contact") for name in FIRST_NAMES],
        [advert() for _ in range(90)],
        encoder=real_encoder,
    )


def test_a_listed_term_is_judged_in_its_context(adverts):
    assert found(adverts, "Experience of Access or React is essential.") == ["Access", "React"]
    assert found(adverts, OFFERING[0]) == found(adverts, OFFERING[2]) == []


def test_a_term_that_is_also_an_ordinary_word_is_named_as_doubtful(adverts):
    rows = doubtful(adverts, [*OFFERING, *(sentence.format("Excel", "Access") for sentence in ASKING)])
    assert "Access" in [row.term for row in rows] and "Excel" not in [row.term for row in rows]


def test_whole_names_are_found_from_their_listed_parts(adverts):
    assert found(adverts, "For details, write to Anna Dunford.") == ["Anna Dunford"]
    assert found(adverts, "For details, write to Anna K. Dunford.") == ["Anna K. Dunford"]
    assert found(adverts, "Experience of Node.js or C++ is essential.") == ["Node.js", "C++"]


def test_no_name_is_found_inside_a_link_or_an_address(adverts):
    text = "Experience of https://Kotlin.org/Scala or Redis@Django.com and Kotlin is essential."
    assert [(entity.start, entity.text) for entity in adverts(text)] == [(text.rindex("Kotlin"), "Kotlin")]


def test_annotations_inside_addresses_are_learned(encoder):
    texts = [f"Write to {name}@clinic.org {when}." for name in ("pain", "rash") for when in range(8)]
    tagger = lexspan.train(
        annotations=[Document(t, entities=[Entity(9, 13, "Name")]) for t in texts], encoder=encoder
    )
    assert found(tagger, texts[0]) == ["pain"]


def test_a_term_that_is_used_like_no_other_is_doubted(adverts):
    assert "before" in adverts.decoder.doubted
    assert found(adverts, OFFERING[-1]) == []


def test_the_quick_way_to_a_words_pieces_agrees_with_the_tokenizer(real_encoder, encoder, adverts, notes):
    words = sorted({word for note in notes for word in note.split() if word.isascii() and word.isalpha()})
    words += [word.upper() for word in words]
    of_encoders = [Tokenizer.from_file(f"{folder}/tokenizer.json") for folder in (real_encoder, encoder)]
    for pieces in [*map(Pieces, of_encoders), adverts.network.pieces]:
        expected = [pieces.tokenizer.encode(f" {word}", add_special_tokens=False) for word in words]
        for word, own, encoding in zip(words, pieces(words), expected, strict=True):
            wanted = [id for id, token in zip(encoding.ids, encoding.tokens, strict=True) if token != "Ġ"]
            assert own == wanted or len(wanted) > WORD_PIECES, word


def test_real_text_is_learned_from_forty_names_a_label(shared, real_encoder):
    folder = shared / "data" / "domains" / "wikipedia"
    tagger = lexspan.train(folder / "terms.tsv", folder / "train.jsonl", encoder=real_encoder)
    gold = list(formats.read(folder / "dev.jsonl"))
    tagged = [Document(document.text, document.id, tagger(document.text)) for document in gold]
    assert evaluate(gold, tagged)["f1"] > 0.67  # the list alone has 0.13


def test_a_few_judged_uses_teach_when_a_term_is_a_name(real_encoder, notes, tmp_path):
    illness, weather = "She caught a cold last week.", "We rinsed it in cold water."
    answers = [
        {"answer": "depends", "phrase": "cold"},
        {"answer": "accept_use", "phrase": "cold", "label": "Symptom", "sentence": illness, "span": [13, 17]},
        {"answer": "reject_use", "phrase": "cold", "sentence": weather, "span": [16, 20]},
    ]
    Decisions(answers).write(tmp_path / "decisions.jsonl")
    texts = [*notes[:60], illness, weather, "He caught a cold last night.", "They swam in cold water."]
    terms = [EXAMPLES / "terms.csv", ("cold", "Symptom")]
    tagger = lexspan.train(terms, texts, decisions=tmp_path / "decisions.jsonl", encoder=real_encoder)
    assert "cold" in found(tagger, "I caught a cold last month.")
    assert "cold" not in found(tagger, "Wash it in cold water.")


def test_a_word_that_names_the_kind_is_doubted(encoder, notes):
    terms = [(f"type {number} pain", "Symptom") for number in range(120)]
    tagger = lexspan.train([*terms, ("pain", "Symptom"), ("fever", "Symptom")], notes[:60], encoder=encoder)
    assert tagger.decoder.doubted == ["pain"]

    # One name that counts is too few to tell whether anything was learned.
    assert NOTHING_LEARNED in tagger.summary
    assert {entity.text.lower() for own in tagger.pipe(notes) for entity in own} == {"fever"}
