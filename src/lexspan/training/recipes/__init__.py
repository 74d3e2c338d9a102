"""The recipes. A recipe is one module here, which defines `RECIPE`, and one line in `RECIPES`."""

import sys
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any

from lexspan.errors import LexspanError, require
from lexspan.model.folder import Model
from lexspan.tagging.decoding import Decoder
from lexspan.tagging.matcher import Matcher
from lexspan.training.data.language import Language
from lexspan.training.job import Job

RECIPES = {
    "default": "lexspan.training.recipes.default",
    "transformer": "lexspan.training.recipes.transformer",
    "distant": "lexspan.training.recipes.papers.distant",
    "bert-span": "lexspan.training.recipes.papers.bert_span",
    "dictionary": "lexspan.training.recipes.papers.dictionary",
    "bond": "lexspan.training.recipes.papers.bond",
    "autoner": "lexspan.training.recipes.papers.autoner",
    "crf": "lexspan.training.recipes.papers.crf",
}
FOLLOW_DECISIONS = ("default", "transformer")
"""The recipes that can learn from a review's answers. It stands here so that asking needs no torch."""

Trained = tuple[Model, Decoder]


@dataclass
class RecipeSettings:
    """A subclass's fields are what `--set` changes. The methods tell `train` how to prepare the job."""

    def most_words(self) -> int:
        """The most words of raw text to learn from. More are sampled."""
        return sys.maxsize

    def matcher_class(self) -> type[Matcher]:
        return Matcher


@dataclass(frozen=True)
class Recipe:
    name: str
    settings: type[RecipeSettings]
    run: Callable[[Job, Any], Trained]
    """Takes the job and an instance of `settings`."""
    uses: Set[str]
    """The inputs that it reads, of terms, texts, annotations, exclude and phrases."""
    default_encoder: Callable[[Language], str] | None
    """None for a recipe that learns nothing, and so needs neither an encoder nor text."""


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise LexspanError(f'There is no recipe "{name}". The recipes are {", ".join(RECIPES)}.')
    recipe: Recipe = require(RECIPES[name], "train").RECIPE
    return recipe
