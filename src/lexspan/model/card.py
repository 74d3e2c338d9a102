"""The model card: a folder's README."""

import re
from collections.abc import Iterable
from typing import Any

_CARD = """\
# A lexspan tagger

It finds mentions of {labels}. It does not judge negation.

## Use

```
lexspan tag THIS_FOLDER notes.txt
```

```python
import lexspan

tagger = lexspan.load("THIS_FOLDER")
entities = tagger("Your text.")
```

## Training

- Recipe: {recipe}
- Encoder: {encoder}
- Seed: {seed}
- Terms in its list: {terms:,}
- Threshold: {threshold}

### Inputs

{inputs}

### Settings

{settings}

The folder holds the term list, and no sentence of the training text. Its accuracy on your text is not
known until you measure it, with `lexspan eval` or `lexspan review`.
"""


def card(manifest: dict[str, Any], labels: list[str], terms: int) -> str:
    training = manifest["training"]
    return _CARD.format(
        labels=", ".join(map(_code, labels)),
        recipe=_code(training["recipe"]),
        encoder=_code(training["encoder"]),
        seed=training["seed"],
        terms=terms,
        threshold=manifest["decoding"]["threshold"],
        inputs=_items(
            f"{one['role']}: {_code(one['name'])}, SHA-256 {one['sha256']}" for one in training["inputs"]
        ),
        settings=_items(_code(f"{key}={value}") for key, value in training["settings"].items()),
    )


def _items(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines) or "None."


def _code(text: str) -> str:
    """Users' text as a Markdown code span, in which no markup acts."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * (len(fence) > 1)
    return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"
