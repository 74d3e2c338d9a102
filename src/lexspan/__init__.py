"""Learn a fast named-entity tagger from a list of names and raw text."""

from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError
from lexspan.terms.matcher import Matcher

__version__ = "0.1.0"
__all__ = ["Document", "Entity", "LexspanError", "Matcher"]
