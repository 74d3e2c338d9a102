import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexspan.text.segments import breaks_between, crosses_paragraphs, opens_paragraph, paragraphs, sentences
from lexspan.text.words import Words

# A bar stands at each end of a sentence.
TEXTS = [
    "She took St. John's wort.| It helped.",
    "Ask Dr. J. R. Smith, e.g. On Monday.| See Fig. 2 for more.",
    "He has hepatitis B.| No fever.| Why?| Nobody knows!",
    "E. coli grew in approx. five i.v. lines, etc. and so on.",
    "no fever today.| cough since monday.| dose is 2.5.| stop",
    'He said "stop!" and left.| "Go."| They went.',
    "fever: no|\ncough: yes|\nPain score: 3",
    "No known allergies to any of the usual drugs|\nSmoker: yes",
    "no fever|\ncough|\nheadache",
    "Plan:|\n1. Rest well|\n2. Drink|\n- no sugar|\n• tea",
    "name\tdose|\naspirin\t5",
    "The patient was admitted on Monday with chest\npain, and was then moved to the clinic near\n"
    "London.| He left.",
    "The patient was admitted with the following two\nsymptoms: fever and cough.",
    "He has no\nfever today.",
    "The patient denies any history of fever or chills|\nCough has been present since Monday morning",
    "History|\nThe patient was well until Monday.",
    "A title with no stop at its end|\n\nand a paragraph in lower case.",
    "one|\u2029two.",
    "头痛。|没有发烧！|好",
]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\u2028"])
@pytest.mark.parametrize("marked", TEXTS)
def test_sentences(marked, line_break):
    marked = marked.replace("\n", line_break)
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in sentences(text)] == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\r\r", "\n \t\n", "\u2029", "\r\n\u00a0\r\n\r\n"])
def test_a_blank_line_of_any_kind_ends_a_paragraph(gap):
    text = f" a\r\nb{gap}c "
    assert [text[start:end] for start, end in paragraphs(text)] == ["a\r\nb", "c"]
    assert opens_paragraph(Words(text)).tolist() == [False, False, True]
    assert crosses_paragraphs(f"b{gap}c") and not crosses_paragraphs("a\r\nb")


PIECES = [
    "Dr",
    "pain",
    "No",
    "B",
    "1",
    ".",
    "?",
    " ",
    " ",
    "\n",
    "\r\n",
    ": ",
    "。",
    "a long run of plain words",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_the_local_test_agrees_with_the_whole(text):
    words, spans = Words(text), sentences(text)
    solid = [(s, e) for s, e in zip(words.starts, words.ends, strict=True) if text[s:e].isalnum()]
    for (_, end), (start, _) in zip(solid, solid[1:], strict=False):  # noqa: RUF007
        assert breaks_between(text, end, start) == any(end <= first <= start for first, _ in spans)
