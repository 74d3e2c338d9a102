"""The benchmark tasks: which files each one gives to `lexspan.train`, and what it is scored on."""

import json
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from lexspan import Document, Entity, formats

NCBI = dict.fromkeys(["SpecificDisease", "DiseaseClass", "Modifier", "CompositeMention"], "Disease")
ZH = {"cp": "Product", "pp": "Brand", "xh": "Model", "gg": "Specification", "yl": "Material"}

# The train, development and scored splits of each corpus, and its labels' new names.
CORPORA = {
    "bc5cdr": ("train.pubtator", "dev.pubtator", "test.pubtator", {}),
    "ncbi_disease": ("train.pubtator", "dev.pubtator", "test.pubtator", NCBI),
    "reddit_drugs": ("drugs_training.jsonl", None, "drugs_eval.jsonl", {}),
    "livingner": ("train", None, "valid", {}),
    "zh_ecommerce": ("train.conll", "dev.conll", "test.conll", ZH),
    "genia_nested": ("dev.jsonl", None, "test.jsonl", {}),
}
DOMAINS = dict.fromkeys(
    ["news", "wikipedia", "restaurants", "music", "ai", "skills", "maintenance", "software"], "en"
)
DOMAINS |= {"drugs_ru": "ru", "wikipedia_ja": "ja"}
CORPORA |= {f"domains/{name}": ("train.jsonl", "dev.jsonl", "test.jsonl", {}) for name in DOMAINS}
MEDIC = "Disease={}/medic/CTD_diseases.tsv.gz"


@dataclass(frozen=True)
class Task:
    corpus: str
    lists: tuple[str, ...] = ()
    """With none, the task learns from annotations."""
    seeds: int = 1
    learns_from_dev: bool = True
    """Whether the development split joins the training split when the test split is scored."""
    language: str = "en"
    """For `match` and spaCy. Training detects it."""

    def terms(self, data: Path) -> list[str]:
        return [name.format(data) for name in self.lists]

    def splits(self, data: Path, development: bool) -> tuple[list[Document], list[Document]]:
        """The documents to learn from and those to score. Development never opens the scored split."""
        train, dev, scored, rename = CORPORA[self.corpus]

        def read(name: str | None) -> list[Document]:
            if name is None:
                return []
            path = data / self.corpus / name
            return genia(path) if self.corpus == "genia_nested" else list(formats.read(path, rename=rename))

        if not development:
            return read(train) + read(dev if self.learns_from_dev else None), read(scored)
        documents = read(train)
        if dev:
            return documents, read(dev)
        return [d for at, d in enumerate(documents) if at % 4], documents[::4]


SUITE = {
    name: Task(
        f"domains/{name}", (f"{{}}/domains/{name}/terms.tsv",), learns_from_dev=False, language=language
    )
    for name, language in DOMAINS.items()
}
TASKS = SUITE | {
    "cdr-core": Task("bc5cdr", ("{}/terms/bc5cdr_core.tsv",), seeds=3),
    "cdr-short": Task("bc5cdr", ("{}/terms/bc5cdr_short.tsv",), seeds=3),
    "cdr-open": Task("bc5cdr", (MEDIC, "Chemical={}/terms/mesh_chemicals.tsv")),
    "ncbi-open": Task("ncbi_disease", (MEDIC,)),
    "reddit": Task("reddit_drugs", ("{}/reddit_drugs/drugs_patterns.jsonl",), seeds=3),
    "living-200": Task("livingner", ("{}/terms/livingner_top200.tsv",), language="es"),
    "zh": Task("zh_ecommerce", ("{}/zh_ecommerce/dict",), language="zh"),
    "cdr-gold": Task("bc5cdr"),
    "ncbi-gold": Task("ncbi_disease"),
    "living-gold": Task("livingner", language="es"),
    "genia-nested": Task("genia_nested"),
}


def genia(path: Path) -> list[Document]:
    """GENIA's tokenised sentences, with a space between tokens."""
    documents = []
    for line in path.read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        text = " ".join(record["tokens"])
        starts = [0, *accumulate(len(token) + 1 for token in record["tokens"])]
        spans = [
            (starts[m["start"]], starts[m["end"]] - 1, m["entity_type"]) for m in record["entity_mentions"]
        ]
        entities = [Entity(start, end, label, text[start:end]) for start, end, label in spans]
        documents.append(Document(text, record["sent_id"], entities))
    return documents
