"""From tagged documents to a table that is right."""

import csv
import datetime
import io
import tracemalloc

import pytest

import lexspan
from lexspan import Document, Entity, LexspanError, formats
from lexspan.cli import main

COLUMNS = ["label", "concept", "name", "documents", "mentions", "negated"]


def tagged(*mentions, id=None, **fields):
    """A document of mentions, each a name or (name, details)."""
    text, entities = "", []
    for mention in mentions:
        name, details = (mention, {}) if isinstance(mention, str) else mention
        entities.append(
            Entity(len(text), len(text) + len(name), **{"label": "Part", "text": name, **details})
        )
        text += f"{name}, "
    return Document(text, id, entities, fields)


def counted(documents, *columns, **options):
    rows = lexspan.count(documents, **{"say": lambda _: None, **options})
    return [tuple(row[column] for column in columns) for row in rows]


NO = {"negated": True}
PUMP = {"concept": "P1", "name": "Pump"}
ORDERS = [
    tagged("hose", "Hoses", ("pmp", PUMP), site="North", cost=10.1),
    tagged("HOSE", ("pump", PUMP | NO), site="South", cost=20.2),
    tagged("hose", ("hose", NO), ("seal", NO), site="North", cost=5),
    tagged(site="South", cost=1000),
]
TABLE = [
    ["Part", None, "hose", 3, 4, 1, 35.3],
    ["Part", "P1", "Pump", 1, 1, 1, 10.1],
    ["Part", None, "seal", 0, 0, 1, 0],
]


def test_a_document_adds_once_and_a_negated_mention_never():
    assert lexspan.count(ORDERS, sum="cost") == [
        dict(zip([*COLUMNS, "cost"], row, strict=True)) for row in TABLE
    ]


def test_groups():
    documents = [*ORDERS, tagged("hose", site=" North "), tagged("hose")]
    rows = counted(documents, "site", "name", "documents", group="site")
    assert [row for row in rows if row[1] == "hose"] == [
        ("North", "hose", 3),
        ("South", "hose", 1),
        (None, "hose", 1),
    ]


def test_groups_of_numbers_are_in_order_whether_typed_or_not():
    documents = [tagged("a", meta={"Line": line}) for line in (10, "9", "10", 9.0)]
    assert counted(documents, "meta.line", "documents", group="meta.line") == [("9", 2), (10, 2)]


def test_what_is_one_row():
    documents = [
        tagged(("dizzy", {"name": "Dizziness", "guessed": True}), "dizziness", "chest\npain", "Chest-pain"),
        tagged("CO", "Co", ("CO", {"label": "Gas"})),
    ]
    assert sorted(counted(documents, "label", "name", "mentions")) == [
        ("Gas", "CO", 1),
        ("Part", "CO", 1),
        ("Part", "Co", 1),
        ("Part", "Dizziness", 2),
        ("Part", "chest pain", 2),
    ]
    assert counted([tagged("infección", "infecciones")], "mentions", language="es") == [(2,)]


def test_doubtful_mentions_count_unless_left_out():
    documents, said = [tagged(("rash", {"uncertain": True})), tagged(("rash", {"other_person": True}))], []
    assert counted(documents, "documents", say=said.append) == [(2,)]
    assert "--leave-out uncertain" in said[0]
    assert counted(documents, "documents", leave_out="other_person") == [(1,)]


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([0.1, 0.2], 0.3),
        (["1,234.50", "$2", "-0.5", "(1.00)", "1e2"], 1335),
        (["1.234", "0,5 €", "1 000"], 2234.5),
        (["1,234", "0.125"], 1234.125),
        (["12,34,567", "1'000.5"], 1235567.5),
        (["7", "", None, "N/A", float("nan")], 7),
        ([2**60, 1], 2**60 + 1),
    ],
)
def test_numbers_as_people_type_them(values, total):
    assert counted([tagged("a", cost=value) for value in values], "cost", sum="cost") == [(total,)]


def test_a_number_that_can_be_read_in_two_ways_is_pointed_out():
    documents, said = [tagged("a", cost="1,250")], []
    assert counted(documents, "cost", sum="cost", say=said.append) == [(1250,)]
    assert "--decimal-mark" in said[0]
    assert counted(documents, "cost", sum="cost", decimal_mark=",") == [(1.25,)]


@pytest.mark.parametrize(
    "value", ["about 5", "5%", "5 kg", "1.2.3", "€5", "3-4", "inf", datetime.date(2025, 1, 2)]
)
def test_what_cannot_be_summed_is_reported_with_its_place(value):
    documents, problems = [tagged("a", cost="$1"), tagged("a", id="b", cost=value)], []
    assert counted(documents, "cost", sum="cost", report=problems.append) == [(1,)]
    assert len(problems) == 1 and problems[0].startswith("document b: cost is")


def test_an_unknown_field_lists_the_known_ones():
    with pytest.raises(LexspanError, match=r'No document has a field "price".*"site", "cost"'):
        lexspan.count(ORDERS, sum="price")


def test_a_field_with_the_name_of_a_column_does_not_replace_it():
    (row,) = lexspan.count([tagged("a", label="urgent", documents=5)], group="label", sum="documents")
    assert (row["input_label"], row["label"], row["documents"], row["input_documents"]) == (
        "urgent",
        "Part",
        1,
        5,
    )


def test_a_column_of_texts_becomes_a_data_frame_of_counts():
    pandas = pytest.importorskip("pandas")
    texts = pandas.Series(["Aspirin, then aspirin.", "More aspirin."])
    frame = pandas.DataFrame(lexspan.count(lexspan.Matcher({"Drug": ["aspirin"]}).pipe(texts)))
    assert list(frame.columns) == COLUMNS
    assert frame[["name", "documents", "mentions"]].to_numpy().tolist() == [["aspirin", 2, 3]]


def test_memory_follows_the_names_and_not_the_documents():
    def peak():
        tracemalloc.start()
        try:
            rows = counted((tagged("hose", id=n, cost=n) for n in range(5000)), "documents", sum="cost")
            assert rows == [(5000,)]
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert any(peak() < 100_000 for _ in range(3))  # imports and other threads may add to one run


@pytest.fixture
def orders(tmp_path):
    formats.write(ORDERS, tmp_path / "orders.jsonl")
    return str(tmp_path / "orders.jsonl")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet", "a.xml"])
def test_any_format_that_holds_the_fields_gives_the_same_table(name, tmp_path, capsys):
    formats.write(ORDERS, tmp_path / name)
    assert main(["count", str(tmp_path / name), "--sum", "cost"]) == 0
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert (header, rows) == (
        [*COLUMNS, "cost"],
        [["" if c is None else str(c) for c in row] for row in TABLE],
    )


@pytest.mark.parametrize(
    ("name", "reader", "options"),
    [
        ("c.csv", "read_csv", {}),
        ("c.xlsx", "read_excel", {"engine": "openpyxl"}),
        ("c.parquet", "read_parquet", {}),
    ],
)
def test_figures_are_numbers_in_every_table(name, reader, options, orders, tmp_path):
    assert main(["count", orders, "--sum", "cost", "--out", str(tmp_path / name)]) == 0
    frame = getattr(pytest.importorskip("pandas"), reader)(tmp_path / name, **options)
    assert frame[["documents", "cost"]].to_numpy().tolist() == [[3, 35.3], [1, 10.1], [0, 0]]


def test_the_terminals_table(orders, capsys):
    assert main(["count", orders, "--sum", "cost", "--format", "table"]) == 0
    assert capsys.readouterr().out.splitlines()[:3] == [
        "label  concept  name  documents  mentions  negated   cost",
        "Part            hose          3         4        1  35.30",
        "Part   P1       Pump          1         1        1  10.10",
    ]


@pytest.mark.parametrize("out", ["orders.jsonl", "counts.docx", "folder/"])
def test_an_unfit_output_is_refused(out, orders, tmp_path, capsys):
    assert main(["count", orders, "--out", f"{tmp_path}/{out}"]) == 1
    assert capsys.readouterr().err.startswith("lexspan: ")
    assert [path.name for path in tmp_path.iterdir()] == ["orders.jsonl"] and lexspan.count(orders)


def test_the_chart_in_a_browser(chromium, tmp_path):
    from playwright.sync_api import sync_playwright

    markup = "<img src=x onerror=alert(1)>"
    rare = [tagged(f"part {n}", site="North", cost=1) for n in range(20)]
    formats.write([*ORDERS, *rare, tagged(markup, id=markup, site=markup, cost=1)], tmp_path / "a.jsonl")
    words = ["count", str(tmp_path / "a.jsonl"), "--group", "site", "--sum", "cost"]
    assert main([*words, "--out", str(tmp_path / "a.html")]) == 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((tmp_path / "a.html").as_uri())
        assert page.locator("img").count() == 0 and markup in page.locator("h2").first.inner_text()
        north = page.locator("section", has_text="site: North")
        hose, pump = (north.locator(".bar i").nth(n).bounding_box()["width"] for n in (0, 1))
        assert pump / hose == pytest.approx(10.1 / 15.1, abs=0.01)
        assert not north.locator("mark").first.is_visible()
        north.locator("summary").first.click()
        assert north.locator("mark").first.inner_text() == "hose"
        page.get_by_label("Filter by name").fill("part 9")
        assert page.locator(".row:visible b").all_inner_texts() == ["part 9"]
