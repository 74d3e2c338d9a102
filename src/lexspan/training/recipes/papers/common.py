"""What the papers' recipes share: settings, dictionary labels, small networks and fine-tuning."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from lexspan.errors import LexspanError
from lexspan.model.heads import Weights
from lexspan.tagging.decoding import Decoder
from lexspan.tagging.matcher import Matcher, PlainMatcher
from lexspan.terms.term import Term
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Span
from lexspan.training.data.language import Language
from lexspan.training.export.transformer import check_exportable, export_transformer
from lexspan.training.job import Job
from lexspan.training.networks.encoder import Batch, Encoder, Reader
from lexspan.training.networks.loop import Schedule, fit
from lexspan.training.recipes import RecipeSettings, Trained
from lexspan.training.summary import listing

SCIBERT = "allenai/scibert_scivocab_uncased"
_LIMITS: dict[str, tuple[str, Callable[..., bool]]] = {  # none is below 0 either
    "a number above 0": ("epochs batch rate patience steps period spies rounds", lambda x: x > 0),
    "a number below 1": ("dropout held_out spies confidence smoothing", lambda x: x < 1),
    "a number from 0 to 1": ("empty classifier_depth", lambda x: x <= 1),
    "a number from 0 to 100": ("percentile", lambda x: x <= 100),
    "ce, lsr or focal": ("loss", lambda x: x in ("ce", "lsr", "focal")),
}


def scibert(_: Language) -> str:
    """DISTANT's encoder, which its baselines share."""
    return SCIBERT


@dataclass
class Settings(RecipeSettings):
    """DISTANT's hyperparameters, which its baselines share. docs/papers.md explains them."""

    epochs: int = 50
    batch: int = 32
    rate: float = 1e-4
    head_rate: float = 0.0
    warmup: int = 1000
    dropout: float = 0.3
    encoder_dropout: bool = True
    held_out: float = 0.1
    patience: int = 3

    def __post_init__(self) -> None:
        for (name, value), (advice, (names, valid)) in product(vars(self).items(), _LIMITS.items()):
            if name in names.split() and not valid(value):
                raise LexspanError(f'The setting {name} is "{value}". Give {advice}.')


@dataclass
class ListSettings(Settings):
    plain: bool = False
    """Whether terms are matched as in the papers, where "Mg" matches "mg", and not by lexspan's rules."""

    def matcher_class(self) -> type[Matcher]:
        return PlainMatcher if self.plain else Matcher


def matches(job: Job, phrases: bool) -> dict[Span, set[int]]:
    """Every match, with its terms' classes, counted from 1. An untyped phrase has none."""
    terms = job.matcher.terms + [Term(phrase.text, "") for phrase in job.phrases if phrases]
    found = {
        job.corpus.span(number, start, end): {job.labels.index(term.label) + 1 for term in own if term.label}
        for number, hits in enumerate(
            job.matcher.of(terms, [], job.matcher.language).hits(list(job.corpus.texts))
        )
        for start, end, own in hits
    }
    if not any(len(classes) == 1 for classes in found.values()):
        raise LexspanError("Each term that is in the text has several labels. List some with one label each.")
    return found


def bio(spans: Mapping[Span, int], size: int) -> Ints:
    """The tags that `heads.tags` reads, from each span's class. Of overlapping spans the longer stands."""
    tags = np.zeros(size, np.int64)
    for first, last in sorted(spans, key=lambda span: (span[0] - span[1], span)):
        if not tags[first : last + 1].any():
            tags[first : last + 1] = 2 * spans[first, last]
            tags[first] -= 1
    return tags


def note_lost(job: Job, kept: int) -> None:
    if lost := len(job.gold) - kept:
        job.notes.append(f"Mentions that overlap another in a way that this recipe cannot learn: {lost:,}.")


def perceptron(inputs: int, units: int, outputs: int, dropout: float) -> nn.Module:
    hidden, out = nn.Linear(inputs, units), nn.Linear(units, outputs)
    return nn.Sequential(OrderedDict(dropout=nn.Dropout(dropout), hidden=hidden, relu=nn.ReLU(), out=out))


def weights(head: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy() for name, value in head.state_dict().items()}


class WordModel(nn.Module):
    """An encoder under a head that reads each word's state. Like the papers' models, it ignores `shapes`."""

    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head.to(encoder.device)

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.head(self.states(*inputs))

    def states(self, *inputs: Tensor) -> Tensor:
        return self.encoder(*inputs[:4])


def span_features(states: Tensor, first: Ints, last: Ints) -> Tensor:
    """(n, size) -> (spans, 3 * size): [first; mean; last]."""
    left, right = (torch.as_tensor(words, device=states.device) for words in (first, last))
    sums = nn.functional.pad(states.cumsum(0), (0, 0, 1, 0))
    means = (sums[right + 1] - sums[left]) / (right - left + 1)[:, None]
    return torch.cat([states[left], means, states[right]], dim=1)


def segment_outputs(inside: Tensor, tied: Tensor, states: Tensor) -> Tensor:
    """One sentence as `heads.segments` reads it. Its first word is tied to nothing."""
    return torch.cat([inside, nn.functional.pad(tied[1:], (0, 0, 1, 0), value=-1.0), states], dim=1)


class Trainer:
    """Fine-tunes copies of a job's encoder, on one sentence at a time."""

    def __init__(self, job: Job, settings: Settings) -> None:
        check_exportable(job.encoder, job.corpus)
        self.job, self.settings = job, settings
        self.reader = Reader(job.encoder, job.corpus, usual=0)

    def model(self, head: nn.Module, depth: float = 1.0) -> WordModel:
        encoder = self.job.encoder.copy(depth)
        for module in encoder.modules():
            if isinstance(module, nn.Dropout) and not self.settings.encoder_dropout:
                module.p = 0.0
        return WordModel(encoder, head)

    def tagger(self) -> WordModel:
        """A model that scores each word's BIO tags."""
        linear = nn.Linear(self.job.encoder.size, 2 * len(self.job.labels) + 1)
        return self.model(nn.Sequential(nn.Dropout(self.settings.dropout), linear))

    def holding(self, words: Ints) -> list[Ints]:
        """The sentences that hold one of some words."""
        numbers = np.unique(self.reader.edges.searchsorted(words, "right")) - 1
        return [self.reader.passages[number] for number in numbers]

    def note_cut(self, listed: Mapping[Span, set[int]]) -> None:
        """Name the terms whose matches lie in two sentences, for a recipe whose mentions lie in one."""
        edges = self.reader.edges
        cut = [span for span, own in listed.items() if own and np.ptp(edges.searchsorted(span, "right"))]
        names = dict.fromkeys(map(self.job.corpus.phrase, cut))
        self.job.notes += listing("Matched across a sentence break, so this recipe cannot learn them", names)

    def tune(
        self,
        model: nn.Module,
        loss: Callable[[Batch], Tensor],
        title: str,
        sentences: Sequence[Ints] | None = None,
        epochs: int = 0,
        most_steps: int = sys.maxsize,
    ) -> None:
        """Train until the same loss on held-out sentences stops falling, and keep the best epoch."""
        settings, reader, epochs = self.settings, self.reader, epochs or self.settings.epochs
        sentences = reader.passages if sentences is None else sentences
        shuffled = [sentences[at] for at in self.job.rng.permutation(len(sentences))]
        cut = int(settings.held_out * len(shuffled)) if epochs > 1 else 0
        held, kept = self._batches(shuffled[:cut]) if cut else [], shuffled[cut:]
        steps = [some for _ in range(epochs) for some in self._batches(kept)][:most_steps]
        learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
        epoch, losses, best = -(-len(kept) // settings.batch), list[float](), list[Tensor]()

        @torch.no_grad()
        def stop(step: int) -> bool:
            if not held or (step % epoch and step < len(steps)):
                return False
            model.eval()
            losses.append(sum(loss(reader.batch(some)).item() * len(some) for some in held))
            if (waited := len(losses) - 1 - int(np.argmin(losses))) == 0:
                best[:] = [parameter.clone() for parameter in learning]
            return waited >= settings.patience

        warmup = min(settings.warmup, len(steps) // 10)
        schedule = Schedule(settings.head_rate or settings.rate, warmup, encoder_rate=settings.rate, decay=0)
        fit(model, steps, lambda some: loss(reader.batch(some)), schedule, self.job.stage(title), stop)
        for parameter, value in zip(learning, best, strict=False):
            parameter.data.copy_(value)

    def _batches(self, sentences: Sequence[Ints]) -> list[list[Ints]]:
        """Batches in random order. Sentences of like length go together, which saves the padding."""
        (ordered,), size = self.reader.groups(sentences, sys.maxsize, self.job.rng), self.settings.batch
        return [ordered[at : at + size] for at in self.job.rng.permutation(range(0, len(ordered), size))]

    @torch.no_grad()
    def predict(self, model: WordModel, title: str) -> Tensor:
        """The model's outputs for every word of the corpus."""
        model.eval()
        batches = self.reader.sweep(self.job.stage(title))
        words, outputs = zip(*((batch.words, model(*batch.inputs)) for batch in batches), strict=True)
        return torch.cat(outputs)[np.argsort(np.concatenate(words))]

    def export(self, model: nn.Module, head: str, weights: Weights, nested: bool = False) -> Trained:
        """The model's files, and a decoder that adds nothing to the method: no list, context or threshold."""
        decoder = Decoder(self.job.labels, threshold=0.0, nested=nested, contextual=False, matching="none")
        return export_transformer(model, self.reader, head, weights), decoder
