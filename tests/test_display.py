import re
import sys
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from lexspan import Entity
from lexspan.display import context, highlight, mark, show

PAIN = "muscle pain relief"


def test_nested_and_adjacent_mentions_read_without_colour():
    entities = [Entity(0, 6, "Part"), Entity(0, 11, "Sign"), Entity(11, 18, "Next")]
    assert highlight(PAIN, entities) == "[[muscle | Part] pain | Sign][ relief | Next]"
    assert str(show(PAIN, iter(entities))) == highlight(PAIN, entities)


def test_colour_needs_a_terminal_that_wants_it(monkeypatch):
    entities = [Entity(0, 6, "Part")]
    plain = highlight(PAIN, entities)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = highlight(PAIN, entities)
    assert coloured.endswith("\x1b[0m pain relief")
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain
    monkeypatch.setenv("NO_COLOR", "1")
    assert highlight(PAIN, entities) == plain


def test_control_characters_are_spelled_out():
    text = "a\x1b[2J\x9b\rb\u202e\ud800\r\n\tc"
    assert highlight(text, [Entity(0, 1, "\x07")]) == "[a | \\x07]\\x1b[2J\\x9b\\rb\\u202e\\ud800\r\n\tc"


@st.composite
def marked(draw):
    text = draw(st.text("ab <>&\"'\né😀", min_size=1, max_size=40))
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = draw(st.lists(edges, min_size=1, max_size=5))
    return text, [Entity(start, end, f"<{n}>") for n, (start, end) in enumerate(spans)]


@given(marked())
def test_html_keeps_the_text_and_marks_each_mention_however_they_overlap(case):
    text, entities = case
    root = ElementTree.fromstring(f"<p>{mark(text, entities)}</p>")
    labels = {element: element[-1].text for element in root.iter("mark")}
    for small in root.iter("small"):
        small.text = ""
    assert "".join(root.itertext()) == text
    for e in entities:
        pieces = ("".join(element.itertext()) for element, label in labels.items() if label == e.label)
        assert "".join(pieces) == text[e.start : e.end]


def test_a_notebook_gets_html():
    assert "pain<small>Sign</small></mark>" in show(PAIN, [Entity(7, 11, "Sign")])._repr_html_()


@given(marked(), st.integers(0, 10))
def test_context_is_one_line_that_holds_the_mentions(case, width):
    text, entities = case
    line, moved = context(text, entities, width)
    assert "\n" not in line
    assert [line[e.start : e.end] for e in moved] == [
        text[e.start : e.end].replace("\n", " ") for e in entities
    ]


def test_context_ends_between_words():
    text = "Yesterday the old rash came back again"
    assert context(text, [Entity(18, 22, "Sign")], 7) == ("…old rash came…", [Entity(5, 9, "Sign")])
