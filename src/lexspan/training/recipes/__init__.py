"""The recipes. A recipe is one module here and one line in `RECIPES`.

A module has a dataclass `Settings`, whose fields `--set` changes, and `run(job, settings)`, which returns the
exported model and its decoder. `ENCODER` names its default encoder; None chooses one by the language,
and "" is for a recipe that learns nothing, and so needs neither an encoder nor text.
`USES` holds the arguments of `train` that it reads: terms, texts, annotations, exclude, phrases.
"""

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
