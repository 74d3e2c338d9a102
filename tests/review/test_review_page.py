"""Each gesture on the review page, in each installed browser. Tests wait for states, never for times."""

import shutil
from contextlib import ExitStack, closing, contextmanager

import pytest
from browsers import DESK, PHONE, chromium_windows, eventually, firefox_windows
from reviews import ListRetraining, records, save_list_model, start_session
from servers import listening

from lexspan.cli import main
from lexspan.server.review import create_review_app

TERMS = [("knee", "Symptom"), ("aspirin", "Drug", "D1"), ("headache", "Symptom")]
FILLER = "Yesterday morning, well before anybody else in our little household had woken up,"
# The questions are about knee, then aspirin, then headache.
TEXTS = [
    f"{FILLER} my knee pain came.",
    *(f"Old{n} knee hurt{n}" for n in range(11)),
    *(f"Took{n} aspirin today{n}" for n in range(6)),
    *(f"Bad{n} headache now{n}" for n in range(3)),
]
PASSAGE = "Took aspirin, zzz qqq, then sore knee pain."
MARKUP = "😀 <img src=x onerror=\"document.title='run'\"> <b>Ibuprofen</b>"
PHRASE, WORD = "#phrase bdi", "#passage .word"


class Site:
    """One server, whose application each test replaces."""

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)


@contextmanager
def serving():
    site = Site()
    with listening(site) as url:
        site.url = f"{url}/"
        yield site


@pytest.fixture(scope="module")
def site():
    with serving() as site:
        yield site


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def new_window(request, tmp_path_factory):
    if request.param == "chromium":
        windows = chromium_windows(request.getfixturevalue("chromium"))
    elif path := shutil.which("firefox-esr"):
        windows = firefox_windows(path, tmp_path_factory.mktemp("profile"))
    else:
        pytest.skip("firefox-esr is not installed")
    with windows as new:
        yield new


@pytest.fixture(scope="module")
def window(new_window):
    return new_window()


@pytest.fixture
def review(site, window, tmp_path):
    """Starts a review, and opens its page."""

    def start(texts=TEXTS, terms=TERMS, view="review", size=DESK, site=site, **more):
        session = start_session(save_list_model(tmp_path / "model", terms), texts, **more)
        site.app = create_review_app(session)
        window.resize(*size)
        window.open(f"{site.url}#{view}")
        window.see(f'[data-view="{view}"]')
        return session

    yield start
    assert window.run("return document.faults ?? []") == []


def answer(window, *keys, count):
    window.keys(*keys)
    window.see("#answered", f"{count} answer")


def on_screen(window, selector):
    return window.run(
        """const {left, top, right, bottom} = document.querySelector(args[0]).getBoundingClientRect();
           return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;""",
        selector,
    )


# Questions


def test_answers_by_key_and_undo(review, window):
    session = review()
    window.see("#why", "On your list · 12 uses · tagged")
    answer(window, "n", count=1)
    answer(window, "s", count=2)
    answer(window, "u", count=1)
    window.see(PHRASE, "aspirin")
    answer(window, "2", "y", count=2)
    assert records(session) == [
        {"answer": "reject", "phrase": "knee"},
        {"answer": "accept", "phrase": "aspirin", "label": "Symptom"},
    ]


@pytest.mark.parametrize(
    ("key", "record"),
    [
        ("n", {"answer": "reject", "phrase": "my knee", "asked": "knee"}),
        ("s", {"answer": "skip", "phrase": "knee"}),
    ],
)
def test_no_or_skip_with_a_moved_edge_goes_on_to_the_next_question(review, window, key, record):
    session = review()
    window.keys("Shift+ArrowLeft")
    window.see(PHRASE, "my knee")
    answer(window, key, count=1)
    window.see(PHRASE, "aspirin")
    assert records(session) == [record]


def test_an_edit_can_be_taken_back_and_never_holds_the_dots_of_a_cut_line(review, window):
    review()
    assert window.see("#contexts .active").startswith("…")
    window.keys(*["Shift+ArrowLeft"] * 16)
    assert window.see(PHRASE, "morning").startswith("morning")
    window.keys("u")
    eventually(lambda: window.see(PHRASE).startswith(", well"))
    window.keys("Escape")
    eventually(lambda: window.texts(PHRASE) == ["knee"])


@pytest.mark.parametrize("by", ["mouse", "touch"])
def test_a_correction_keeps_its_sentence_and_shows_what_it_rejects(review, window, by):
    session = review(["First. A 😀 sore knee here. Last."], [("sore knee", "Symptom")])
    window.click("#contexts .word", "sore", by)
    window.see("#why", "In place of “sore knee”, which Yes rejects")
    window.click("#accept", by=by)
    window.see("#answers li", "rejects “sore knee”")
    correction = {"corrects": "sore knee", "sentence": "A 😀 sore knee here.", "span": [9, 13]}
    assert records(session) == [
        {"answer": "accept", "phrase": "knee", "label": "Symptom", "wrong_span": [4, 13], **correction}
    ]


@pytest.mark.parametrize("by", ["mouse", "touch"])
@pytest.mark.parametrize(
    ("view", "button"), [("review", "#accept"), ("precision", "#right"), ("recall", "#next")]
)
def test_a_double_click_is_one_answer(review, window, view, button, by):
    session = review(view=view)
    # The page's clock stands still between the clicks, and the second comes after the next item does.
    window.run(
        "window.clock = window.setTimeout; window.held = []; window.setTimeout = (...a) => held.push(a)"
    )
    place = window.middle(button)
    window.stroke([place], by)
    window.see('[data-phase="settling"]')
    window.run("addEventListener('pointerup', () => document.body.classList.add('again'))")
    window.stroke([place], by)
    window.see(".again")
    window.run("window.setTimeout = window.clock; window.held.forEach((a) => window.setTimeout(...a))")
    window.ready()
    assert len(records(session)) == 1


def test_a_window_answers_what_it_shows(review, window, new_window, site):
    session, other = review(), new_window()
    other.open(site.url)
    other.see(PHRASE, "knee")
    answer(other, "n", count=1)
    other.close()
    window.focus()
    window.see("#elsewhere", "another window")
    window.click("#accept")
    window.see(PHRASE, "aspirin")
    assert [(record["answer"], record["phrase"]) for record in records(session)] == [
        ("reject", "knee"),
        ("accept", "knee"),
    ]


def test_it_depends_leads_to_single_uses(review, window):
    texts = ["I use Access daily.", "Free gym access.", "Access denied.", "Good Access skills."]
    session = review(texts, [("Access", "Skill")])
    answer(window, "d", count=1)
    window.see("#why", "use 1 of 4")
    answer(window, "y", count=2)
    answer(window, "y", count=3)
    answer(window, "u", count=2)
    window.see("#contexts", "Free gym")
    answer(window, "n", count=3)
    answer(window, "s", count=4)
    answer(window, "ArrowRight", "y", count=5)
    window.see("#finished")
    assert [(r["answer"], r["sentence"][slice(*r["span"])], r["sentence"]) for r in records(session)[1:]] == [
        ("accept_use", "Access", texts[0]),
        ("reject_use", "access", texts[1]),
        ("skip_use", "Access", texts[2]),
        ("accept_use", "Access skills", texts[3]),
    ]


def test_one_key_makes_a_new_name_a_synonym(review, window):
    session = review(["Asprin.", "Asprin.", "Asprin."], [("aspirin", "Drug", "D1", "Aspirin")])
    window.see("#synonym", "Aspirin (D1)")
    window.keys("2")  # the concept has the other label
    eventually(lambda: not window.texts("#synonym"))
    answer(window, "Escape", "c", count=1)
    window.see("#answers li", "the same as Aspirin")
    assert records(session) == [
        {"answer": "accept", "phrase": "Asprin", "label": "Drug", "concept": "D1", "name": "Aspirin"}
    ]


def test_every_label_has_a_key_and_a_long_one_fits_a_phone(review, window):
    labels = [f"Area {number:02}" for number in range(1, 12)] + ["Body_" * 30]
    session = review(terms=[("knee", labels[0]), *((f"zz{label}", label) for label in labels)], size=PHONE)
    window.keys("1", "2")
    window.see('#labels [aria-pressed="true"]', "Body_")
    assert window.run("return document.documentElement.scrollWidth <= innerWidth")
    answer(window, "1", "0", "y", count=1)
    assert records(session)[0]["label"] == "Area 10"


def test_any_answer_can_be_found_and_undone(review, window):
    session = review()
    for phrase in ["Neumonía", *(f"name{number}" for number in range(20))]:
        session.answer({"answer": "reject", "phrase": phrase})
    window.focus()
    window.see("#answered", "21 answers")
    window.type("#search", "neumoni")
    window.see("#answered", "1 of 21 answers")
    window.click("#answers button")
    window.see("#unmatched")
    assert [record["phrase"] for record in records(session)] == [f"name{number}" for number in range(20)]


def test_a_phone_shows_the_next_question_and_what_was_not_saved(review, window):
    to_the_buttons = "scrollTo(0, document.querySelector('#question').offsetHeight - 150)"
    with ExitStack() as stack:
        review(
            [f"{FILLER} {text} {FILLER}" for text in TEXTS], size=PHONE, site=stack.enter_context(serving())
        )
        window.run(to_the_buttons)
        assert not on_screen(window, "#phrase")
        window.click("#reject", by="touch")
        window.see("#answered", "1 answer")
        assert on_screen(window, "#phrase")
    window.run(to_the_buttons)
    window.click("#skip", by="touch")
    window.see("#error", "not saved")
    assert on_screen(window, "#error")


# Precision and recall


def test_precision(review, window):
    review(view="precision")
    window.see(".gauge", "precision appears")
    for key, reading in (("y", "1 of 1"), ("y", "2 of 2"), ("u", "1 of 1"), ("n", "9% to 91%. 1 of 2")):
        window.keys(key)
        window.see(".gauge", reading)


def marks(window, *wanted):
    """Wait until the recall passage has just these marks, each as its verdict and its words."""
    script = """return [...document.querySelectorAll("#passage mark")].map((mark) => [
        mark.className, ...[...mark.querySelectorAll(".word")].map((word) => word.textContent)].join(" "))"""
    eventually(lambda: window.run(script) == list(wanted), lambda: window.run(script))


@pytest.mark.parametrize("by", ["mouse", "touch"])
def test_recall_by_pointer(review, window, by):
    session = review([PASSAGE], view="recall")
    *_, right, bottom = window.box(WORD, "qqq")
    window.drag(window.middle(WORD, "zzz"), (right + 2, bottom + 2), by)  # it ends off the word, at a comma
    marks(window, "right aspirin", "missed zzz qqq", "right knee")
    *_, right, bottom = window.box(WORD, "sore")
    window.drag(window.middle(WORD, "then"), (right + 2, bottom - 5), by)  # it ends beside a right mention
    marks(window, "right aspirin", "missed zzz qqq", "missed then sore", "right knee")
    window.drag(window.middle(WORD, "pain"), window.middle(WORD, "sore"), by)
    marks(window, "right aspirin", "missed zzz qqq", "missed sore knee pain")
    window.click(WORD, "aspirin", by)
    marks(window, "wrong aspirin", "missed zzz qqq", "missed sore knee pain")
    window.click(WORD, "zzz", by)
    window.click(WORD, "aspirin", by)
    window.click(WORD, "Took", by)
    marks(window, "missed Took", "right aspirin", "missed sore knee pain")
    window.click("#next", by=by)
    window.see(".gauge", "1 of 3 found, in 1 passage")
    assert [(record["right"], record["missed"]) for record in records(session)] == [(1, 2)]


def test_recall_by_keys_where_undo_takes_back_the_last_mark_first(review, window):
    session = review([PASSAGE, PASSAGE], view="recall")
    window.keys("y")
    window.see(".gauge", "2 of 2")
    window.keys("ArrowRight", "ArrowRight", "x", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "m")
    marks(window, "wrong aspirin", "missed zzz qqq", "right knee")
    window.keys("u")
    marks(window, "wrong aspirin", "right knee")
    window.visit("precision")
    window.visit("recall")
    window.keys("u")
    marks(window, "right aspirin", "right knee")
    assert len(records(session)) == 1
    window.keys("u")
    window.see(".gauge", "recall appears")


@pytest.mark.parametrize("words", [["red", "dry", "skin", "spot"], ["כאב", "ראש", "חזק", "מאוד"]])
def test_a_drag_may_go_on_in_the_next_line_in_either_direction(review, window, words):
    review(["{} {},\n{} {}".format(*words)], view="recall")
    window.drag(window.middle(WORD, words[1]), window.middle(WORD, words[2]))
    marks(window, f"missed {words[1]} , {words[2]}")


def test_a_right_click_marks_nothing(review, window):
    review([PASSAGE], view="recall")
    window.run("addEventListener('contextmenu', (event) => event.preventDefault())")
    window.click(WORD, "zzz", by="right")
    window.click(WORD, "Took")
    marks(window, "missed Took", "right aspirin", "right knee")


# Text on show

HEBREW = "החולה לקח aspirin, headache חזק."
# For each mark: whether its label touches its own word, and where that word starts.
PLACES = """return [...document.querySelectorAll(args[0])].map((mark) => {
    const name = document.createRange();
    name.selectNodeContents(mark.firstChild);
    const [word, label] = [name, mark.lastChild].map((one) => one.getBoundingClientRect());
    return [Math.abs(label.left - word.right) < 20, word.left];
})"""


def test_try_it_counts_and_keeps_labels_by_their_words(review, window):
    review(view="try")
    window.type("#text", "zzz")
    window.see("#found", "Nothing found")
    window.type("#text", f"Sore knee.\n{HEBREW}")
    window.see("#found", "3 mentions")
    touching, (knee, aspirin, headache) = zip(*window.run(PLACES, "#tagged mark"), strict=True)
    assert all(touching) and knee < DESK[0] / 3 < headache < aspirin


def test_the_report_keeps_labels_by_their_words_and_counts_what_its_filter_shows(window, tmp_path):
    gold = f'{{"text": "{HEBREW}", "entities": [[10, 17, "Drug"], [19, 27, "Sign"]]}}'
    (tmp_path / "gold.jsonl").write_text(gold, encoding="utf-8")
    (tmp_path / "tagged.jsonl").write_text(f'{{"text": "{HEBREW}", "entities": []}}', encoding="utf-8")
    files = [str(tmp_path / name) for name in ("gold.jsonl", "tagged.jsonl", "report.html")]
    assert main(["eval", *files[:2], "--report", files[2]]) == 0
    window.open((tmp_path / "report.html").as_uri())
    window.run("document.querySelectorAll('details').forEach((group) => group.open = true)")
    assert [touching for touching, _ in window.run(PLACES, "dd mark")] == [True, True]
    window.type("input", "drug")
    window.see("nav a", "missed 1 of 2")
    window.type("input", "")
    window.see("nav a", "missed 2")


def test_markup_stays_text(review, window):
    review([f"{MARKUP} and more"], [("ibuprofen", "<i>Drug", "D7")])
    window.see("#contexts", MARKUP)
    window.visit("recall")
    window.see("#passage", "<img")
    window.visit("try")
    window.type("#text", MARKUP)
    assert window.see("#mentions tr", "D7").startswith("Ibuprofen<i>Drug")
    assert window.run("return [document.querySelectorAll('main img, main i').length, document.title]") == [
        0,
        "lexspan review",
    ]


def test_a_model_that_is_replaced_on_disk_is_taken_up(review, window):
    session = review(view="try")
    window.type("#text", "aspirin and zzz")
    window.see("#found", "1 mention")
    save_list_model(session.folder, [*TERMS, ("zzz", "Drug")])
    window.focus()
    window.see("#notice", "replaced on disk")
    window.see("#found", "2 mentions")
    window.visit("retrain")
    window.see("#obstacle", "cannot follow answers")
    window.see("#start:disabled")


def test_retraining_asks_first_and_its_changes_can_be_undone(review, window):
    with closing(review(retraining=ListRetraining)) as session:
        answer(window, "n", count=1)
        window.visit("retrain")
        window.see("#pending", "1 answer to learn from")
        window.click("#start")
        window.see("#obstacle", "other text (all.jsonl)")
        assert not session.folder.with_name("model.previous").exists()
        window.click("#anyway")
        window.see("#lost tr", "knee")
        window.see("#pending", "No new answers")
        window.click("#lost button")
        window.see("#pending", "1 answer to learn from")
        assert records(session) == [] and not window.texts("#lost button")
