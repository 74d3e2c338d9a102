"""The span head that the teacher and the student share. `tagging.spans` runs it without torch."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.tagging.spans import GATE, Proposals, propose, runs
from lexspan.training.encoder import Batch
from lexspan.training.targets import Targets


class SpanModel(nn.Module):
    """A body that gives each word a state, under a head that classifies spans."""

    def __init__(self, body: nn.Module, size: int, units: int, labels: int, widest: int) -> None:
        super().__init__()
        self.body, self.units = body, units
        self.words = nn.Linear(size, 3 * units + labels)
        self.widths = nn.Parameter(torch.zeros(widest, units))
        self.spans = nn.Linear(units, 1 + labels)
        with torch.no_grad():  # most words and spans are no mention
            self.words.bias[3 * units :] = -3.0
            self.spans.bias[0] = 3.0

    def forward(self, *inputs: Tensor) -> Tensor:
        """-> (n, 3 * units + labels)"""
        outputs: Tensor = self.words(self.body(*inputs))
        return outputs

    def width_vectors(self) -> Tensor:
        """Each width adds to the one before, so that a width that is seldom seen is like its neighbours."""
        return self.widths.cumsum(0) * 0.3

    def weights(self) -> dict[str, np.ndarray]:
        """What `tagging.spans.propose` needs beside the words' outputs."""
        named = {"widths": self.width_vectors(), "weight": self.spans.weight, "bias": self.spans.bias}
        return {name: tensor.detach().cpu().numpy() for name, tensor in named.items()}

    def loss(self, batch: Batch, targets: Targets, inside: np.ndarray, robust: np.ndarray) -> Tensor:
        """Cross-entropy on gates and spans.

        `inside` is `targets.of_words`. `robust` gives each word of the corpus the q of generalised
        cross-entropy, which lets the model disagree with a "no mention" that may be wrong; 0 trusts it.
        """
        outputs = self(*batch.inputs)
        starts, ends, insides, gates = outputs.split([self.units] * 3 + [inside.shape[1]], dim=1)
        wanted = inside[batch.words]
        passed = (gates.detach().amax(dim=1).cpu().numpy() > GATE - 0.5) | (wanted.sum(axis=1) > 0.05)
        by_width = [first for first, _ in runs(passed, batch.opens, len(self.widths))]
        first, width = np.concatenate(by_width), np.repeat(np.arange(len(by_width)), list(map(len, by_width)))
        spans_wanted = targets.of_spans(batch.words[first], batch.words[first + width])
        q, wanted_words, wanted_spans, left, size = (
            torch.as_tensor(x, device=outputs.device)
            for x in (robust[batch.words], wanted, spans_wanted, first, width)
        )
        sums = functional.pad(insides.cumsum(0), (0, 0, 1, 0))
        hidden = (
            starts.index_select(0, left)
            + ends.index_select(0, left + size)
            + (sums.index_select(0, left + size + 1) - sums.index_select(0, left)) / (size[:, None] + 1)
            + self.width_vectors().index_select(0, size)
        )
        span_loss = _cross_entropy(self.spans(hidden.relu()), wanted_spans, q[left])
        gate_loss = _cross_entropy(functional.pad(gates, (1, 0)), wanted_words, q)
        return (span_loss + gate_loss) * (10 / len(batch.words))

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


def _cross_entropy(logits: Tensor, wanted: Tensor, q: Tensor) -> Tensor:
    """(rows, 1 + labels), (rows, labels), (rows,) -> the sum over the rows that are not NaN."""
    known = ~wanted[:, 0].isnan()
    wanted = wanted.nan_to_num()
    wanted = wanted / wanted.sum(dim=1, keepdim=True).clamp(min=1)
    logs, q = logits.log_softmax(dim=1), q.clamp(min=1e-3)
    nothing = -(q * logs[:, 0]).expm1() / q  # tends to -log p as q tends to 0
    return (((1 - wanted.sum(dim=1)) * nothing - (wanted * logs[:, 1:]).sum(dim=1)) * known).sum()
