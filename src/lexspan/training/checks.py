"""What `train` refuses, before any network is trained."""

from collections.abc import Collection

from lexspan.errors import LexspanError
from lexspan.training.job import Job
from lexspan.training.recipes import FOLLOW_DECISIONS, Recipe

LEAST_WORDS = 100
MOST_LABELS = 100


def check_request(recipe: Recipe, given: Collection[str], seed: int) -> None:
    """`given` names the inputs that there are."""
    if not 0 <= seed < 2**32:
        raise LexspanError(f"The seed is {seed}. Give a whole number from 0 to {2**32 - 1}.")
    has_text = "texts" in given or recipe.default_encoder is None
    if "annotations" not in given and not ("terms" in given and has_text):
        raise LexspanError("There is nothing to learn from. Give --terms with --text, or --annotations.")
    if unread := set(given) - {"decisions", *recipe.uses}:
        raise LexspanError(f"The {recipe.name} recipe does not use {min(unread)}. Leave that out.")
    if "decisions" in given and recipe.name not in FOLLOW_DECISIONS:
        raise LexspanError(f"The {recipe.name} recipe cannot follow decisions, since it has no exclusions.")


def check_learnable(job: Job, annotations_given: bool) -> None:
    if len(job.labels) > MOST_LABELS:
        raise LexspanError(
            f"There are {len(job.labels):,} labels ({', '.join(job.labels[:3])}, ...), and the limit is "
            f"{MOST_LABELS}. If they are ids, pass the list as --terms LABEL=FILE."
        )
    if broken := [label for label in job.labels if not label.isprintable()]:
        raise LexspanError(f"The label {broken[0]!r} holds a character that cannot be shown. Use --rename.")
    if len(job.corpus) < LEAST_WORDS:
        raise LexspanError(
            f"There is too little text to learn from: {len(job.corpus)} words. Give at least {LEAST_WORDS}, "
            "and better many thousands. `lexspan match` needs no training."
        )
    if annotations_given and not job.gold:
        cause = f"The first: {job.unused[0]}." if job.unused else "For text without annotations, use --text."
        raise LexspanError(f"The annotations hold no mention that can be used. {cause}")
    if not job.gold and not any(job.matcher.mentions(job.corpus.texts)):
        examples = ", ".join(repr(term.text) for term in job.matcher.terms[:3])
        raise LexspanError(
            f"No term of the list ({examples}, ...) has a match in the text"
            f"{' that is not excluded' * bool(job.matcher.excluded)}, so there is nothing to learn. "
            "Check that the list was read as you meant, and that the text is about its subject."
        )
