"""DISTANT's supervised baseline: BIO tags, from an encoder under a linear-chain CRF."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from lexspan.training.job import Job
from lexspan.training.networks.encoder import Batch
from lexspan.training.recipes import Recipe, Trained
from lexspan.training.recipes.papers import common

Settings = common.Settings


def negative_log_likelihood(
    emissions: Tensor, tags: Tensor, opens: np.ndarray, transitions: Tensor
) -> Tensor:
    """The sum over sentences that lie in a row: (n, tags), (n,), whether a word opens one, (tags, tags)."""
    gold = emissions.gather(1, tags[:, None]).sum()
    gold = gold + transitions[tags[:-1], tags[1:]][~opens[1:]].sum()
    lengths = np.diff(np.append(np.flatnonzero(opens), len(opens)))
    totals = [(columns := pad_sequence(list(emissions.split(lengths.tolist()))).unbind())[0]]
    for column in columns[1:]:
        totals.append((totals[-1][:, :, None] + transitions).logsumexp(dim=1) + column)
    at_ends = torch.stack(totals)[lengths - 1, np.arange(len(lengths))]
    return at_ends.logsumexp(dim=1).sum() - gold


def run(job: Job, settings: Settings) -> Trained:
    tags = common.bio({span: label + 1 for span, label in job.gold.items()}, len(job.corpus))
    common.note_lost(job, int((tags % 2).sum()))
    trainer = common.Trainer(job, settings)
    model = trainer.tagger()
    before, after = np.indices([2 * len(job.labels) + 1] * 2)
    stray = (after > 0) & (after % 2 == 0) & (before != after) & (before != after - 1)  # an I without its B
    model.transitions = transitions = nn.Parameter(torch.as_tensor(stray, device=job.device) * -1e4)

    def loss(batch: Batch) -> Tensor:
        emissions, wanted = model(*batch.inputs), batch.tensor(tags[batch.words])
        return negative_log_likelihood(emissions, wanted, batch.opens, transitions) / len(wanted)

    trainer.tune(model, loss, "Fine-tuning")
    return trainer.export(model, "tags", {"transitions": transitions.detach().cpu().numpy()})


RECIPE = Recipe("crf", Settings, run, {"annotations"}, common.scibert)
