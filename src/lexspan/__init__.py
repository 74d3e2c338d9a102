"""Learn a fast named-entity tagger from a list of names and raw text."""

__version__ = "0.1.0"
