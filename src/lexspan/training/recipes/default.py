"""The default recipe: label the text, and distil the labels into a small student. See docs/method.md."""

from dataclasses import dataclass, replace

from lexspan.tagging.decoding import Decoder
from lexspan.terms.matching.surroundings import is_in_link
from lexspan.training.data.language import default_encoder
from lexspan.training.job import Job, is_nested
from lexspan.training.labelling.labeller import Labeller, Labels
from lexspan.training.networks.learners import Distiller, distiller_for
from lexspan.training.networks.teacher import Teacher
from lexspan.training.recipes import Recipe, RecipeSettings, Trained


@dataclass
class Settings(RecipeSettings):
    words: int = 300_000
    depth: float = Labeller.depth
    teacher_epochs: int = Teacher.epochs
    epochs: int = Distiller.epochs

    def most_words(self) -> int:
        return self.words


def run(job: Job, settings: Settings) -> Trained:
    labels = label(job, settings)
    learner = replace(distiller_for(job), epochs=settings.epochs)
    return learner.learn(job, labels.targets, labels.vectors), decoder(job, labels)


def label(job: Job, settings: Settings) -> Labels:
    labeller = Labeller(depth=settings.depth, teacher=Teacher(epochs=settings.teacher_epochs))
    return labeller.label(job, settings.words)


def decoder(job: Job, labels: Labels) -> Decoder:
    nested = is_nested(list(job.gold))
    return Decoder(
        job.labels,
        nested=nested,
        doubted=labels.doubted,
        doubted_in_lower_case=labels.doubted_in_lower_case,
        confirmed=sorted(job.confirmed),
        avoids_links=not _annotates_in_links(job),
    )


def _annotates_in_links(job: Job) -> bool:
    places = map(job.corpus.offsets, job.gold)
    return any(is_in_link(job.corpus.texts[document], start, end) for document, start, end in places)


RECIPE = Recipe("default", Settings, run, {"terms", "texts", "annotations", "exclude"}, default_encoder)
