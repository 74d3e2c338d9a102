"""PDF, Word, HTML and e-mail, as programs write them. The samples are model-written."""

import io
import json
import zipfile
import zlib
from email.message import EmailMessage

import pytest

from lexspan import formats
from lexspan.cli import main

docx = pytest.importorskip("docx")
pytest.importorskip("pypdfium2")
pytest.importorskip("selectolax")

PICTURE = "q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def pdf(*pages, trailer=""):
    """A PDF in Helvetica, from each page's drawing commands."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 612 792]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for n, page in enumerate(pages):
        packed = zlib.compress(page.encode("cp1252"))
        objects.append(
            b"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>" % (5 + 2 * n)
        )
        objects.append(b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(packed), packed))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + f"trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def lines(*texts, x=72, y=700, pitch=12):
    return "".join(f"BT /F 10 Tf {x} {y - n * pitch} Td ({text}) Tj ET\n" for n, text in enumerate(texts))


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(formats.read(tmp_path / name, **options))

    return read


def test_a_mention_in_a_pdf_has_its_page(tmp_path, capsys):
    first, last = "The ward gave aspirin first, and after a day ibu-", "profen. Then codeine."
    (tmp_path / "a.pdf").write_bytes(pdf(lines(first), lines(last), "", lines("More codeine.")))
    (tmp_path / "drugs.txt").write_text("aspirin\nibuprofen\ncodeine\n", encoding="utf-8")
    assert main(["match", "--terms", f"Drug={tmp_path / 'drugs.txt'}", str(tmp_path / "a.pdf")]) == 0
    record = json.loads(capsys.readouterr().out)
    found = [(record["text"][e["start"] : e["end"]], e["page"]) for e in record["entities"]]
    assert found == [("aspirin", 1), ("ibuprofen", 1), ("codeine", 2), ("codeine", 4)]


@pytest.mark.parametrize(
    ("broken", "elsewhere", "mended"),
    [
        ("ibu-/profen", "", "ibuprofen"),
        ("anti-/inflammatory", "anti-inflammatory", "anti-inflammatory"),
        ("non-/Hodgkin", "", "non-Hodgkin"),
        ("COVID-/19", "", "COVID-19"),
        ("x-/ray", "", "x-ray"),
        ("state-of-/the-art", "", "state-of-the-art"),
        ("pain-/free", "pain and free", "pain-free"),
        ("head-/ache", "head, ache and headache", "headache"),
        ("pre-/and postoperative", "", "pre- and postoperative"),
        ("IBU-/PROFEN", "", "IBUPROFEN"),
    ],
)
def test_words_broken_at_a_lines_end(read, broken, elsewhere, mended):
    head, tail = broken.split("/")
    (document,) = read("a.pdf", pdf(lines(f"We wrote {head}", f"{tail} there."), lines(elsewhere)))
    assert document.text.startswith(f"We wrote {mended} there.")


@pytest.mark.parametrize("pitch", [12, 24], ids=["single spacing", "double spacing"])
def test_prose_runs_on_and_a_list_does_not(read, pitch):
    prose = lines("The patient came in with a sudden and severe chest", "pain last night.", pitch=pitch)
    (document,) = read("a.pdf", pdf(prose + lines("aspirin", "folic acid", "codeine", y=600, pitch=pitch)))
    assert document.text.endswith("severe chest pain last night.\n\naspirin\nfolic acid\ncodeine")


def test_a_sentence_runs_on_into_the_next_column(read):
    left = lines(
        *["This column is long enough to be prose, and"] * 11, "it ends by naming a sudden and severe chest"
    )
    (document,) = read("a.pdf", pdf(left + lines("pain on the right.", x=320)))
    assert document.text.endswith("severe chest pain on the right.")


@pytest.mark.parametrize(
    "table",
    [
        lines("heart") + lines("attack", x=200) + lines("liver", y=685) + lines("failure", x=200, y=685),
        lines("heart") + lines("attack", x=100) + lines("liver", y=685) + lines("failure", x=100, y=685),
        lines("heart attack", "liver", y=700, pitch=15)
        + lines("failure", x=98, y=685)
        + "96 680 m 96 712 l S 70 696 m 130 696 l S",
        "0 1 -1 0 750 0 cm "
        + (lines("heart") + lines("attack", x=200) + lines("liver", y=685) + lines("failure", x=200, y=685)),
    ],
    ids=["wide", "tight", "ruled", "sideways"],
)
def test_a_pdfs_cells_stay_apart(read, table):
    assert read("a.pdf", pdf(table))[0].text == "heart | attack\n\nliver | failure"


def test_a_browsers_pdf_reads_as_its_page_does(read, chromium):
    from playwright.sync_api import sync_playwright

    prose = "She was given aceta&shy;mino&shy;phen in the office for gastro&shy;intes&shy;tinal pain. " * 4
    page = f"""<style>td {{ border: 1px solid; width: 70px }}</style>
        <p style="width: 260px; text-align: justify">{prose}</p>
        <table><tr><td>shortness of breath<td>heart<td>attack<tr><td>chest<td>pain<td>12</table>"""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.set_content(page)
        printed = tab.pdf()
    assert read("a.pdf", printed)[0].text == read("a.html", page)[0].text


def test_scanned_pages_are_named_and_the_rest_is_read(read):
    problems = []
    (document,) = read("a.pdf", pdf(lines("Took aspirin."), PICTURE), report=problems.append)
    assert document.text == "Took aspirin."
    assert len(problems) == 1 and "1 of 2 pages (2) cannot be read: scanned" in problems[0]


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def test_word_with_its_changes_accepted(read):
    word = docx.Document()
    word.sections[0].header.paragraphs[0].text = "Ward B"
    paragraph = word.add_paragraph("Took ibu")
    changes = """<w:sdt xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:sdtContent>
        <w:r><w:softHyphen/><w:t>profen</w:t></w:r><w:del><w:r><w:delText> or ASA</w:delText></w:r></w:del>
        <w:ins><w:r><w:t xml:space="preserve"> and co</w:t><w:noBreakHyphen/><w:t>codamol</w:t></w:r></w:ins>
        <w:r><w:instrText>PAGE</w:instrText></w:r></w:sdtContent></w:sdt>"""
    paragraph._p.append(docx.oxml.parse_xml(changes))
    word.add_comment(paragraph.runs[0], "Check the dose.")
    table = word.add_table(2, 2)
    table.cell(0, 0).text, table.cell(0, 1).text = "heart", "attack"
    table.cell(1, 0).merge(table.cell(1, 1)).text = "merged once"
    word.add_paragraph("Dose:\t5 mg\nDaily")
    assert read("a.docx", saved(word))[0].text.split("\n\n") == [
        "Took ibuprofen and co-codamol",
        "heart | attack",
        "merged once",
        "Dose:\t5 mg\nDaily",
        "Check the dose.",
        "Ward B",
    ]


def test_html_is_what_a_browser_shows(read):
    page = """<!doctype html><title>Advert</title><style>.java { color: red }</style><script>python()</script>
        <h1>We  need</h1><!-- no one --><p>Type<b>Script</b> &amp; Post&shy;greSQL,<br>machine
        learning<span hidden>Cobol</span><img src="never-fetched.png" alt="logo">
        <div style="display: none">Fortran</div><ul><li>Go<li>Rust</ul><pre>a\nb</pre>
        <table><tr><td><p>heart</p><td>attack<tr><td>liver</table>"""
    assert read("a.html", page)[0].text.split("\n\n") == [
        "Advert",
        "We need",
        "TypeScript & PostgreSQL,\nmachine learning",
        "Go",
        "Rust",
        "a\nb",
        "heart | attack",
        "liver",
    ]
    assert read("deep.html", "<span>" * 5000 + "a")[0].text == "a"


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [("windows-1251", "cp1251", "боль"), ("iso-8859-1", "cp1252", "“é”"), ("nonsense", "utf-16", "é")],
)
def test_html_in_its_declared_encoding(read, declared, encoding, text):
    assert read("a.html", f"<meta charset={declared}><p>{text}".encode(encoding))[0].text == text


def message(subject, body, **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "a@example.org", subject, "Tue, 4 Mar 2025 09:00:00 +0100"
    mail.set_content(body, **options)
    return mail


def test_a_message_and_its_attachments(read):
    mail = message("Náusea", "See the other form.", charset="iso-8859-1", cte="quoted-printable")
    mail.add_alternative("<style>p {}</style><p>Tomó aspirina.", subtype="html", cte="base64")
    mail.add_attachment(pdf(lines("Took codeine.")), "application", "octet-stream", filename="a.PDF")
    mail.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="b.pdf")
    mail.add_attachment(b"PK", "application", "zip", filename="c.zip")
    mail.add_attachment(message("Earlier", "severe chest \npain", params={"format": "flowed"}))
    problems, said = [], []
    documents = read("m.eml", bytes(mail), report=problems.append, say=said.append)
    assert [(d.id, d.text) for d in documents] == [
        ("m", "Náusea\n\nTomó aspirina."),
        ("m/a.PDF", "Took codeine."),
        ("m/attachment 4", "Earlier\n\nsevere chest pain"),
    ]
    assert documents[1].fields == {
        "from": "a@example.org",
        "date": "2025-03-04T09:00:00+01:00",
        "subject": "Náusea",
    }
    assert "m.eml, b.pdf: the PDF is damaged" in problems[0] and "c.zip: passed over" in said[0]


ENCRYPTED_MAIL = b"From: a@example.org\nContent-Type: application/pkcs7-mime\n\nMIAG\n"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_mailbox_goes_on_after_a_bad_message(read, line_end):
    messages = [
        bytes(message("One", ">From here\n\nFrom now on")),
        ENCRYPTED_MAIL,
        bytes(message("Three", "é")),
    ]
    box = b"".join(b"From a@example.org Tue Mar  4 09:00:00 2025\n" + each + b"\n" for each in messages)
    problems = []
    documents = read("in.mbox", box.replace(b"\n", line_end), report=problems.append)
    assert [(d.id, d.text) for d in documents] == [
        ("in/1", "One\n\nFrom here\n\nFrom now on"),
        ("in/3", "Three\n\né"),
    ]
    assert len(problems) == 1 and "in.mbox, message 2: the message is encrypted" in problems[0]


def test_each_unreadable_file_is_named_with_its_cause_and_the_run_goes_on(tmp_path, capsys):
    key = "00" * 32
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 31_000_000)
    old_word = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
    unreadable = {
        "scan.pdf": (pdf(PICTURE + " " + lines("Copy 17")), "scanned"),
        "blank.pdf": (pdf(""), "holds no text"),
        "cut.pdf": (pdf(lines("a"))[:90], "damaged"),
        "empty.pdf": (b"", "damaged"),
        "locked.pdf": (
            pdf("", trailer=f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"),
            "encrypted",
        ),
        "huge.pdf": (pdf(" " * 31_000_000), "past the limit"),
        "cut.docx": (saved(docx.Document())[:-500], "damaged"),
        "locked.docx": (old_word + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "huge.docx": (packed.getvalue(), "past the limit"),
        "old.doc": (old_word, "Save it as .docx"),
        "deep.html": (b"<div>" * 30_000, "past the limit"),
        "app.html": (b"<script>render()</script>", "has no text"),
        "locked.eml": (ENCRYPTED_MAIL, "encrypted"),
        "nonsense.eml": (b"just some words", "no e-mail"),
    }
    for name, (content, _) in unreadable.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "z.pdf").write_bytes(pdf(lines("Fine.")))
    assert main(["convert", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["text"] == "Fine."
    for name, (_, cause) in unreadable.items():
        assert [line for line in err.splitlines() if f"{name}:" in line and cause in line], name
