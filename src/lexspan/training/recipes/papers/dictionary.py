"""DISTANT's simplest baseline: the list's plain uncased matches. It learns nothing."""

from lexspan.model.folder import Model
from lexspan.tagging.decoding import Decoder
from lexspan.tagging.matcher import Matcher, PlainMatcher
from lexspan.training.job import Job
from lexspan.training.recipes import Recipe, RecipeSettings, Trained


class Settings(RecipeSettings):
    """None can be set."""

    def matcher_class(self) -> type[Matcher]:
        return PlainMatcher


def run(job: Job, settings: Settings) -> Trained:
    return Model({"network": {"body": "none"}}, {}), Decoder(job.labels, contextual=False, matching="plain")


RECIPE = Recipe("dictionary", Settings, run, {"terms", "texts"}, default_encoder=None)
