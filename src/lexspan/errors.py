"""The error that users see, and the way that smaller problems reach them."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType


class LexspanError(Exception):
    """Something that the user can put right. The message says where, what, and what to do."""


Report = Callable[[str], None]
"""Takes the message of a problem that need not end the run, such as one bad record."""


def refuse(message: str) -> None:
    """The strict `Report`: the first problem ends the run."""
    raise LexspanError(message)


def remark(message: str) -> None:
    """The usual `say`: it tells what was chosen where there was a choice, and is no problem."""
    print(f"lexspan: {message}", file=sys.stderr)


def ignore(message: str) -> None:
    """The `Report` for a first look at an input, whose problems are reported when it is read."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that only an extra installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise LexspanError(
            f"This needs {error.name}, which is not installed. "
            f'In the lexspan folder, run: pip install ".[{extra}]"'
        ) from error
