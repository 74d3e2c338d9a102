"""The default recipe: label the text, and distil the labels into a small student. See docs/method.md."""

from dataclasses import dataclass, replace

from lexspan.tagging.decoding import Decoder
from lexspan.training.data.language import default_encoder
from lexspan.training.job import Job, is_nested
from lexspan.training.labelling.labeller import Labeller, Labels
from lexspan.training.networks.learners import Distiller
from lexspan.training.networks.teacher import Teacher
from lexspan.training.recipes import Recipe, RecipeSettings, Trained

LABELLER, LEARNER = Labeller(), Distiller()


@dataclass
class Settings(RecipeSettings):
    words: int = 300_000
    depth: float = LABELLER.depth
    teacher_epochs: int = Teacher.epochs
    epochs: int = LEARNER.epochs

    def most_words(self) -> int:
        return self.words


def run(job: Job, settings: Settings, labeller: Labeller = LABELLER, learner: Distiller = LEARNER) -> Trained:
    """A study passes a labeller or a learner with other constants."""
    labels = label(job, settings, labeller)
    model = replace(learner, epochs=settings.epochs).learn(job, labels.targets, labels.vectors)
    return model, decoder(job, labels)


def label(job: Job, settings: Settings, labeller: Labeller = LABELLER) -> Labels:
    teacher = labeller.teacher and replace(labeller.teacher, epochs=settings.teacher_epochs)
    labeller = replace(labeller, depth=settings.depth, teacher=teacher)
    return labeller.label(job, settings.words)


def decoder(job: Job, labels: Labels) -> Decoder:
    nested = is_nested(list(job.gold))
    return Decoder(
        job.labels,
        nested=nested,
        doubted=labels.doubted,
        doubted_in_lower_case=labels.doubted_in_lower_case,
        confirmed=sorted(job.confirmed),
    )


RECIPE = Recipe("default", Settings, run, {"terms", "texts", "annotations", "exclude"}, default_encoder)
