"""Finding a list's terms in text."""
