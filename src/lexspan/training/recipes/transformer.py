"""The default recipe's labels, with the fine-tuned encoder as the tagger in place of the student."""

from dataclasses import dataclass, replace

from lexspan.training.export.transformer import check_exportable
from lexspan.training.job import Job
from lexspan.training.networks.learners import FineTuner
from lexspan.training.recipes import Trained, default


@dataclass
class Settings(default.Settings):
    epochs: int = FineTuner.epochs
    rate: float = FineTuner.encoder_rate


def run(job: Job, settings: Settings) -> Trained:
    check_exportable(job.encoder, job.corpus)
    labels = default.label(job, settings)
    learner = FineTuner(depth=settings.depth, epochs=settings.epochs, encoder_rate=settings.rate)
    return learner.learn(job, labels.targets), default.decoder(job, labels)


RECIPE = replace(default.RECIPE, name="transformer", settings=Settings, run=run)
