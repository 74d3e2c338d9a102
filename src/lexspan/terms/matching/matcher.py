"""These live in `lexspan.tagging.matcher`."""

from lexspan.tagging.matcher import Matcher, chosen

__all__ = ["Matcher", "chosen"]
