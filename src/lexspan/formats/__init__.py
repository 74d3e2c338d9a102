"""Reading and writing documents. A format is one module here and one line in `FORMATS`.

A module reads with `read(source)`. It writes with `encode(documents, report)`, which yields a file's bytes,
or with `save(documents, folder, report)`, which fills a folder.
"""

from lexspan.formats.output import protect
from lexspan.formats.reading import read
from lexspan.formats.registry import FORMATS
from lexspan.formats.writing import write

__all__ = ["FORMATS", "protect", "read", "write"]
