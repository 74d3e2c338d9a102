"""These live in `lexspan.tagging.matcher`."""

from lexspan.tagging.matcher import Matcher

__all__ = ["Matcher"]
