"""These live in `lexspan.tagging.enrichers.abbreviations`."""

from lexspan.tagging.enrichers.abbreviations import definitions, uses

__all__ = ["definitions", "uses"]
