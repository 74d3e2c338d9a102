"""The recipes. A recipe is one module here and one line in `RECIPES`.

A module has a dataclass `Settings`, whose fields `--set` changes, and `run(job, settings)`, which returns the
exported model and its decoder. `ENCODER` names its default encoder; None chooses one by the language.
`USES` holds the arguments of `train` that it reads: terms, texts, annotations, exclude, phrases.
"""

RECIPES = {
    "default": "lexspan.training.recipes.default",
    "transformer": "lexspan.training.recipes.transformer",
}
