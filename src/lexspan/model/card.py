"""The model card: a folder's README."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

_CARD = """\
# A lexspan tagger

It finds mentions of {labels}.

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
- Language: {language}
- Seed: {seed}
- Terms in its list: {terms:,}
- Threshold: {threshold}

### Inputs

{inputs}

### Settings

{settings}

## What it can reveal

The folder holds the term list and the exclusions, any answers from a review, and the inputs' file names and
hashes. It holds no sentence of the training text. For guessing concepts it may hold hashes of the new names
that it tagged in two documents or more, by which a reader can confirm such a name.

{traces}

## Accuracy

Its accuracy on your text is not known until you measure it, with `lexspan eval` or `lexspan review`.
"""
_LEARNED = (
    "Like any trained network, it may respond a little differently to text that it learned from, and it "
    "remembers the names that it learned to tag. Share it only with those who may know those names."
)
_TRACES = {
    "student": f"Its table of word pieces is the encoder's, and holds nothing of the text. {_LEARNED}",
    "n-gram student": (
        "Its table of n-grams lets a reader confirm that a word was in the training text, even a word that "
        f"was there once. Training it again ends that. {_LEARNED}"
    ),
    "transformer": f"It is a fine-tuned encoder, which is large enough to memorise rare words. {_LEARNED}",
    "none": "It has learned nothing from any text.",
}


def card(manifest: dict[str, Any], labels: list[str], terms: int) -> str:
    training, body = manifest["training"], manifest["network"]["body"]
    return _CARD.format(
        labels=", ".join(map(_code, labels)),
        recipe=_code(training["recipe"]),
        encoder=_code(training["encoder"]),
        language=_code(manifest["language"]),
        traces=textwrap.fill(_TRACES[body], 110),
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
