"""These live in `lexspan.tagging.short_forms`."""

from lexspan.tagging.short_forms import definitions, uses

__all__ = ["definitions", "uses"]
