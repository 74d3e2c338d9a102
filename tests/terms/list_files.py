"""A small term list, and a way to save any in the working folder."""

import gzip
from pathlib import Path

from lexspan.terms.term import Term

PAIRS = [Term("aspirin", "Drug"), Term("NA", "Drug"), Term("007", "Drug"), Term("café fever", "Disease")]
BODY = "aspirin,Drug\nNA,Drug\n007,Drug\ncafé fever,Disease\n"


def saved(text, name="terms.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return name
