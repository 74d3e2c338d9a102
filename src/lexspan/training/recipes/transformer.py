"""The default recipe's labels, with the fine-tuned encoder as the tagger in place of the student."""

from dataclasses import dataclass

from lexspan.model.folder import Model
from lexspan.tagging.decoding import Decoder
from lexspan.training.job import Job
from lexspan.training.networks.steps import fine_tune
from lexspan.training.recipes import default

ENCODER = None
USES = default.USES


@dataclass
class Settings(default.Settings):
    epochs: int = 2
    rate: float = 1.5e-4


def run(job: Job, settings: Settings) -> tuple[Model, Decoder]:
    _, targets, decoder = default.label(job, settings)
    return fine_tune(job, targets, settings.depth, settings.epochs, settings.rate), decoder
