"""The layouts of published vocabularies. A new one is a row in `VOCABULARIES`; `published` reads them all."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Vocabulary:
    """One publisher's layout. Columns go by their headers, as `header.header_key` spells them."""

    title: str
    names: tuple[str, ...]
    """The columns that hold names, the preferred name first. A file may lack some."""
    id: str = ""
    header: tuple[str, ...] = ()
    """The columns by which, with `id`, a file is recognised."""
    line: str = ""
    """For a file with no header: the pattern of each line, whose groups are the columns."""
    sign: str = ""
    """What one such line at least must show, where `line` alone would fit ordinary lists."""
    separators: dict[str, str] = field(default_factory=dict)
    """For each column that holds several names, the pattern that parts them."""
    current: dict[str, str] = field(default_factory=dict)
    """A row is left out unless these columns fit their patterns."""
    preferred: dict[str, str] = field(default_factory=dict)
    """Where a concept has several rows: what fits the one with its preferred name."""
    language: str = ""
    noise: str = ""
    """The pattern of what is no part of a name, in a row that fits `preferred`."""
    qualifier: str = ""
    """The pattern of what a text may leave out of a name."""
    versions: tuple[str, str] | None = None
    """Where a file keeps its history: the columns of a row's own id and of its date."""
    concept_file: str = ""
    """The file beside this one that says which concepts are current, as a pattern of file names."""


BAR, COMMA, NEWLINE = r"\|", ", ?", r"\r?\n|\r| \| "
CELL = r"[^\t]*"
ONET = "o net soc code"

VOCABULARIES = [
    Vocabulary(
        "UMLS MRCONSO",
        line=r"(?P<cui>\w+)\|(?P<lat>[A-Z]{3})\|(?P<ts>\w?)\|[^|]*\|(?P<stt>\w*)\|[^|]*\|(?P<ispref>\w?)\|"
        r"(?:[^|]*\|){7}(?P<str>[^|]*)\|[^|]*\|(?P<suppress>\w?)\|[^|]*\|?",
        id="cui",
        names=("str",),
        current={"suppress": "N?"},
        preferred={"ts": "P", "stt": "PF", "ispref": "Y"},
        language="lat",
    ),
    Vocabulary(
        "SNOMED CT descriptions",
        header=("effective time", "active", "type id"),
        id="concept id",
        names=("term",),
        current={"active": "1", "type id": "(?!900000000000550004).*"},  # that type is a definition
        preferred={"type id": "900000000000003001"},  # the fully specified name
        noise=r" \([^()]*\)$",
        language="language code",
        versions=("id", "effective time"),
        concept_file="sct2_Concept_*",
    ),
    Vocabulary(
        "ESCO",
        header=("preferred label",),
        id="concept uri",
        names=("preferred label", "alt labels", "hidden labels"),
        separators={"alt labels": NEWLINE, "hidden labels": NEWLINE},
        current={"status": "(?!obsolete|deprecated).*"},
        qualifier=r" \([^()]*\)$",
    ),
    # A commodity code is a kind of product, which many examples share.
    Vocabulary("O*NET technology and tools", header=(ONET,), names=("example", "workplace example")),
    Vocabulary("O*NET elements", header=(ONET,), id="element id", names=("element name",)),
    Vocabulary(
        "O*NET titles",
        id=ONET,
        names=("title", "alternate title", "job title", "short title", "reported job title"),
    ),
    Vocabulary(
        "ICD-10-CM order file",
        line=r"\d{5} (?P<code>\w{3,7}) +[01] .{60} (?P<description>\S.*)",
        id="code",
        names=("description",),
    ),
    Vocabulary(
        "ICD-11 tabulation",
        header=("foundation uri", "class kind"),
        id="code",
        names=("title",),
        current={"class kind": "category"},
        noise="^(- )+",
    ),
    Vocabulary("ICD table", id="diagnosis code", names=("long description", "short description")),
    Vocabulary(
        "HGNC",
        header=("symbol",),
        id="hgnc id",
        names=("symbol", "name", "alias symbol", "alias name", "prev symbol", "prev name"),
        separators=dict.fromkeys(("alias symbol", "alias name", "prev symbol", "prev name"), BAR),
        current={"status": "(?!.*[Ww]ithdrawn).*"},
    ),
    Vocabulary(
        "HGNC custom download",
        header=("approved symbol",),
        id="hgnc id",
        names=("approved symbol", "approved name", "alias symbols", "synonyms", "previous symbols"),
        separators=dict.fromkeys(("alias symbols", "synonyms", "previous symbols"), COMMA),
        current={"status": "(?!.*[Ww]ithdrawn).*"},
    ),
    Vocabulary(
        "NCBI gene_info",
        header=("tax id", "symbol"),
        id="gene id",
        names=(
            "symbol",
            "synonyms",
            "description",
            "symbol from nomenclature authority",
            "full name from nomenclature authority",
            "other designations",
        ),
        separators={"synonyms": BAR, "other designations": BAR},
        current={"symbol": "(?!NEWENTRY$).*"},  # a placeholder in each species
    ),
    Vocabulary(
        "NCBI names.dmp",
        line=rf"(?P<tax_id>\d+)\t\|\t(?P<name>{CELL})\t\|\t{CELL}\t\|\t(?P<name_class>\D{CELL})\t\|",
        id="tax id",
        names=("name",),
        # These are citations, specimens, and the names of other taxa.
        current={"name class": "(?!authority|type material|includes|in-part).*"},
        preferred={"name class": "scientific name"},
    ),
    Vocabulary(
        "GeoNames",
        line=rf"(?P<geonameid>\d+)\t(?P<name>{CELL})\t(?P<asciiname>{CELL})\t(?P<alternatenames>{CELL})"
        rf"(?:\t[-\d.Ee]+){{2}}(?:\t{CELL}){{13}}",
        id="geonameid",
        names=("name", "asciiname", "alternatenames"),
        separators={"alternatenames": ","},
    ),
    Vocabulary(
        "GeoNames divisions",
        line=rf"[A-Z]{{2}}\.{CELL}\t(?P<name>{CELL})\t(?P<asciiname>{CELL})\t(?P<geonameid>\d+)",
        id="geonameid",
        names=("name", "asciiname"),
    ),
    Vocabulary(
        "GeoNames alternate names",
        line=rf"\d+\t(?P<geonameid>\d+)\t(?P<isolanguage>[\w-]*)\t(?P<name>{CELL})\t(?P<preferred>1?)"
        rf"\t1?\t1?\t(?P<historic>1?)(?:\t{CELL}\t{CELL})?",
        id="geonameid",
        names=("name",),
        current={"historic": "", "isolanguage": r"(\w{2,3}(-\w+)?)?"},  # longer codes mark links and the like
        preferred={"preferred": "1"},
        language="isolanguage",
    ),
    Vocabulary(
        "GeoNames countries", header=("iso", "iso 3", "iso numeric"), id="geonameid", names=("country",)
    ),
    Vocabulary(
        "scispaCy knowledge base",
        header=("canonical name", "aliases", "types"),
        id="concept id",
        names=("canonical name", "aliases"),
        separators={"aliases": BAR},
    ),
    Vocabulary(
        "codes and names, as in ICD",
        line=r"(?P<code>[A-Z]?\d[\dA-Z.]{1,7}):? +(?:[-–] +)?(?P<name>[^\t]*[^\W\d][^\t]*)",
        # "A320 neo" is a name. A code is padded to its column, is set off by a dash or a colon, begins with
        # a zero, has ICD's dot, or fills the column of 7.
        sign=r"^(\S+(  | [-–] |: )|[A-Z]?0\d|[A-Z]\d\d\.\d+ |(\d{3}\.\d+|[A-Z]\d\w{5}) [A-Z][a-z])",
        id="code",
        names=("name",),
    ),
]
