"""The networks that a manifest can name."""

from lexspan.model.folder import Model
from lexspan.model.networks import Network, Nothing, Transformer
from lexspan.model.student import NgramStudent, Student

BODIES = {"student": Student, "n-gram student": NgramStudent, "transformer": Transformer, "none": Nothing}


def network_of(model: Model) -> Network:
    return BODIES[model.manifest["network"]["body"]](model)
