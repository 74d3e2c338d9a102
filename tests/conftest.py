import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import lexspan

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tiny networks gain nothing from more
# A test that asks for a real encoder fails alike on every machine, whatever it can reach or has cached.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_HUB_CACHE"] = str(Path(__file__).with_name("no-cached-encoders"))

EXAMPLES = Path(__file__).parents[1] / "examples"

# The same examples in every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and matching cases, which is not part of the project."""
    folder = Path(os.environ.get("LEXSPAN_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public corpora are absent: set LEXSPAN_SHARED to the folder that holds data/")
    return folder


@pytest.fixture(scope="session")
def chromium():
    """The path of the system's Chromium, or else of the one that Playwright installed."""
    from playwright.sync_api import sync_playwright

    if found := shutil.which("chromium") or shutil.which("chromium-browser"):
        return found
    with sync_playwright() as playwright:
        found = playwright.chromium.executable_path
    if not Path(found).exists():
        pytest.skip("Chromium is not installed")
    return found


@pytest.fixture(scope="session")
def notes():
    """The example's raw texts."""
    lines = (EXAMPLES / "notes.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, notes):
    """The folder of a tiny BERT with random weights, whose vocabulary fits the example."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    counts = Counter(word for note in notes for word in note.lower().split() if word.isalpha())
    letters = sorted(set("".join(notes).lower()) - set(" \n"))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    pieces += [word for word, count in counts.most_common() if count > 1 and len(word) > 1]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def model(tmp_path_factory, encoder):
    """The folder of a model that the default recipe trained on the example."""
    folder = tmp_path_factory.mktemp("models") / "model"
    lexspan.train(terms=EXAMPLES / "terms.csv", texts=EXAMPLES / "notes.jsonl", encoder=encoder).save(folder)
    return folder


@pytest.fixture
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
