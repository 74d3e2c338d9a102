"""Learn a fast named-entity tagger from a list of names and raw text."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError

if TYPE_CHECKING:
    from lexspan.counting import count
    from lexspan.display import show
    from lexspan.tagging.matcher import Matcher
    from lexspan.tagging.tagger import Tagger, load
    from lexspan.training.api import train

# These libraries report to their makers unless they are told not to before they are imported. Every
# process that runs lexspan imports this module first, workers and clusters included.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Hugging Face, from which training may fetch an encoder

__version__ = "0.2.0"
__all__ = ["Document", "Entity", "LexspanError", "Matcher", "Tagger", "count", "load", "show", "train"]

# These load on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "Matcher": "tagging.matcher",
    "Tagger": "tagging.tagger",
    "count": "counting",
    "load": "tagging.tagger",
    "show": "display",
    "train": "training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lexspan' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lexspan.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
