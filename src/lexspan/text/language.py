"""The codes of languages."""

import re

from lexspan.errors import LexspanError


def language_code(value: str) -> str:
    """The two letters of a language that a user names: "es" for "ES" or "es-MX"."""
    if not (code := re.fullmatch(r"([a-z]{2})([-_]\w+)*", str(value).lower())):
        raise LexspanError(f'The language "{value}" is not a two-letter ISO 639-1 code, such as en or es.')
    return code[1]
