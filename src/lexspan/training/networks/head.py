"""The span head that the teacher and the student share. `model.spans` runs it without torch."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.spans import Proposals, doubts, gated, propose
from lexspan.training.data.targets import Targets
from lexspan.training.networks.encoder import Batch
from lexspan.training.networks.loop import Linear

_LEAST_WIDTH = 32  # words in a span that a head can tag, however short the mentions that it saw


class SpanModel(nn.Module):
    """A body that gives each word a state, under a head that classifies spans."""

    def __init__(self, body: nn.Module, size: int, units: int, labels: int, widest: int) -> None:
        super().__init__()
        self.body, self.units = body, units
        self.words = Linear(size, 3 * units + labels)
        self.widths = nn.Parameter(torch.zeros(widest, units))
        self.spans = Linear(units, 1 + labels)
        with torch.no_grad():  # most words and spans are no mention
            self.words.bias[3 * units :] = -3.0
            self.spans.bias[0] = 3.0

    @classmethod
    def over(cls, body: nn.Module, size: int, units: int, targets: Targets) -> "SpanModel":
        """A head with room for the targets' labels and widths."""
        widest = int((targets.last - targets.first + 1).max(initial=_LEAST_WIDTH))
        return cls(body, size, units, targets.probabilities.shape[1], widest)

    def forward(self, *inputs: Tensor) -> Tensor:
        """-> (n, 3 * units + labels)"""
        outputs: Tensor = self.words(self.body(*inputs))
        return outputs

    def width_vectors(self) -> Tensor:
        """Each width adds to the one before, so that a width that is seldom seen is like its neighbours."""
        return self.widths.cumsum(0) * 0.3

    def weights(self) -> dict[str, np.ndarray]:
        """What `model.spans.propose` needs beside the words' outputs."""
        named = {"widths": self.width_vectors(), "weight": self.spans.weight, "bias": self.spans.bias}
        return {name: tensor.detach().cpu().numpy() for name, tensor in named.items()}

    def loss(self, states: Tensor, batch: Batch, targets: Targets, inside: np.ndarray) -> Tensor:
        """Cross-entropy on gates and spans, from the body's `states`. `inside` is `targets.of_words`."""
        starts, ends, insides, gates = self.words(states).split([self.units] * 3 + [inside.shape[1]], dim=1)
        in_words = inside[batch.words]
        # A mention's own words always pass, and so do spans a little less likely than tagging will see.
        doubt = 0.9 * doubts(gates.detach().cpu().numpy()) * ~(in_words.sum(axis=1) > 0.05)
        passed, first, last = gated(doubt, batch.opens, len(self.widths))
        first, last = passed[first], passed[last]
        in_spans = targets.of_spans(batch.words[first], batch.words[last])
        left, right, *wanted = (
            torch.as_tensor(x, device=states.device) for x in (first, last, in_spans, in_words)
        )
        sums = functional.pad(insides.cumsum(0), (0, 0, 1, 0))
        means = (sums.index_select(0, right + 1) - sums.index_select(0, left)) / (right - left + 1)[:, None]
        edges = starts.index_select(0, left) + ends.index_select(0, right)
        hidden = edges + means + self.width_vectors().index_select(0, right - left)
        logits = self.spans(hidden.relu()), functional.pad(gates, (1, 0))
        return torch.stack(list(map(_cross_entropy, logits, wanted))).sum() * (10 / len(states))

    @torch.inference_mode()
    def predict(self, batches: Iterable[Batch], floor: float = 0.01) -> Targets:
        """The spans of the batches that have more than a `floor` of probability."""
        self.eval()
        weights, found = self.weights(), []
        for batch in batches:
            first, last, probabilities = propose(self(*batch.inputs).cpu().numpy(), batch.opens, weights)
            kept = probabilities.sum(axis=1) > floor
            found.append(Proposals(batch.words[first[kept]], batch.words[last[kept]], probabilities[kept]))
        return Targets(*map(np.concatenate, zip(*found, strict=True)))


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    """(rows, 1 + labels), (rows, labels) -> the sum over the rows that are not NaN."""
    known = ~wanted[:, :1].isnan()
    wanted = wanted.nan_to_num()
    total = wanted.sum(dim=1, keepdim=True)
    rows = torch.hstack([(1 - total).relu(), wanted / total.clamp(min=1)]) * known
    return functional.cross_entropy(logits, rows, reduction="sum")
