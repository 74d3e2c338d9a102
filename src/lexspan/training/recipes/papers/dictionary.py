"""DISTANT's simplest baseline: the list's plain uncased matches. It learns nothing."""

from dataclasses import dataclass
from typing import ClassVar

from lexspan.model.folder import Model
from lexspan.tagging.decoding import Decoder
from lexspan.training.job import Job

ENCODER = ""
USES = {"terms", "texts"}


@dataclass
class Settings:
    """None can be set."""

    plain: ClassVar[bool] = True


def run(job: Job, settings: Settings) -> tuple[Model, Decoder]:
    return Model({"network": {"body": "none"}}, {}), Decoder(job.labels, contextual=False, matching="plain")
