"""Fit the weights of the labeller's clues, and judge them on corpora that the fit has not seen.

    python benchmarks/clue_weights.py DATA

Each corpus's training and development text is labelled from its own list and from seven that are drawn from
its training mentions. The fit starts from the weights in `chances.py`, and is drawn back towards them. It
uses only corpora whose licence allows that. Round what it prints before you copy it there.
"""

import argparse
import random
import statistics
import sys
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from studies import head
from tasks import TASKS

import lexspan
from lexspan.errors import refuse
from lexspan.model.spans import spread
from lexspan.terms.term import Term
from lexspan.training.data.inputs import read_inputs
from lexspan.training.data.language import default_encoder
from lexspan.training.job import Job
from lexspan.training.labelling.chances import ListedWeights, UnlistedWeights
from lexspan.training.labelling.labeller import Labeller
from lexspan.training.labelling.matches import match
from lexspan.training.labelling.weak import WeakLabeller

FITTED = ["ai", "music", "maintenance", "skills", "software", "wikipedia"]
FITTED += ["cdr-short", "ncbi-open", "living-200", "reddit", "zh"]
HELD_OUT = ["news", "restaurants", "drugs_ru", "wikipedia_ja", "genia-nested"]
CHARACTERS = 380_000  # of the training split, and a third as many of the development split
UNSPACED_SHARE = 0.3  # of those, in Chinese and Japanese

UNLISTED, LISTED = asdict(UnlistedWeights()), asdict(ListedWeights())
START = torch.tensor([*UNLISTED.values(), *LISTED.values()])
LEAST_LOGIT = -6.5  # a candidate below it plays no part
STEPS, JOBS_IN_A_STEP, RATE, RESTRAINT = 600, 4, 0.02, 0.03


class Case(NamedTuple):
    """One text with one list. A row is a candidate."""

    clues: torch.Tensor  # (candidates, weights)
    is_right: torch.Tensor
    rows: torch.Tensor
    words: torch.Tensor
    """With `rows`: each word of each candidate."""
    mentions: int


def drawn_lists(documents):
    """Lists as people come by them: of names met in the text, out of a vocabulary, or the commonest."""
    mentions = defaultdict(list)
    for entity in (entity for document in documents for entity in document.entities):
        mentions[entity.label].append(entity.text)
    labels, chance = sorted(mentions, key=lambda label: -len(mentions[label])), random.Random(0)

    def met(names):
        return list(dict.fromkeys(chance.sample(names, len(names))))

    def looked_up(names):
        return met(sorted(set(names)))

    def commonest(names):
        return [name for name, _ in Counter(names).most_common()]

    larger, smaller = labels[: max(len(labels) // 2, 1)], labels[1:3] or labels
    plans = [(met, 15, labels), (met, 40, labels), (met, 150, labels), (met, 40, larger)]
    plans += [(looked_up, 80, labels), (looked_up, 50, smaller), (commonest, 60, labels)]
    for order, size, chosen in plans:
        listed = {}
        for label in chosen:
            names = order(mentions[label])
            listed = dict.fromkeys(names[: min(size, max(len(names) // 4, 5))], label) | listed
        yield [Term(name, label) for name, label in listed.items()]


def cases(name, data):
    task = TASKS[name]
    learn, development = task.splits(data, development=True)
    size = CHARACTERS * (UNSPACED_SHARE if task.language in ("ja", "zh") else 1)
    learn = head(learn, size)
    gold = {document.text: document for document in learn + head(development, size / 3)}
    lists, rng = list(drawn_lists(learn)), np.random.default_rng(0)
    given = {"terms": task.terms(data) or lists[0], "texts": list(gold)}
    inputs = read_inputs(given, None, lexspan.Matcher, sys.maxsize, rng, refuse)
    job = Job.of(inputs, rng, torch.device("cpu"), None, None)
    job.encoder_name = default_encoder(inputs.language)
    vectors = Labeller().read(job, len(job.corpus))
    mentions = {
        job.corpus.span(number, entity.start, entity.end): entity.label
        for number, text in enumerate(job.corpus.texts)
        for entity in (gold[text].entities if text in gold else ())
    }
    matchers = [job.matcher, *(lexspan.Matcher.of(terms, [], inputs.language.code) for terms in lists)]
    return [case(replace(job, matcher=one, labels=one.labels), vectors, mentions) for one in matchers]


def case(job, vectors, mentions):
    candidates, spans, is_match, label, clues = WeakLabeller().evidence(job, vectors, match(job))
    columns = [clues[clue] * ~is_match for clue in UNLISTED] + [clues[clue] * is_match for clue in LISTED]
    table = torch.tensor(np.column_stack(columns), dtype=torch.float32)
    kept = np.flatnonzero(table @ START > LEAST_LOGIT)
    is_right = [mentions.get(spans[at]) == job.labels[label[at]] for at in kept]
    rows, words = map(torch.from_numpy, spread(candidates.first[kept], candidates.last[kept]))
    wanted = sum(name in job.labels for name in mentions.values())
    return Case(table[kept], torch.tensor(is_right).float(), rows, words, wanted)


def f1(case, weights, smooth=False):
    """The labels' F1. Candidates share their words as in `weak.py`."""
    odds = (WeakLabeller.sharpness * (case.clues @ weights)).clamp(max=20).exp()
    of_words = torch.zeros(int(case.words.max()) + 1).index_add(0, case.words, odds[case.rows])
    chances = odds / (1 + torch.zeros_like(odds).scatter_reduce(0, case.rows, of_words[case.words], "amax"))
    tagged = chances if smooth else (chances > 0.5).float()
    return 200 * (tagged @ case.is_right) / (tagged.sum() + case.mentions)


def fit(corpora):
    weights, chance = START.clone().requires_grad_(), random.Random(0)
    optimizer = torch.optim.Adam([weights], RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for _ in range(STEPS):
        scores = [f1(chance.choice(own), weights, True) for own in chance.sample(corpora, JOBS_IN_A_STEP)]
        optimizer.zero_grad()
        (RESTRAINT * (weights - START).square().sum() - torch.stack(scores).mean()).backward()
        optimizer.step()
        schedule.step()
    return weights.detach()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora and term lists")
    data = parser.parse_args().data
    corpora = {name: cases(name, data) for name in FITTED + HELD_OUT}
    weights = fit([corpora[name] for name in FITTED])
    print("| corpus | fitted on | F1 with today's weights | with the new ones |\n|---|---|---|---|")
    for name, own in corpora.items():
        before, after = (statistics.mean(f1(one, w).item() for one in own) for w in (START, weights))
        print(f"| {name} | {'yes' if name in FITTED else 'no'} | {before:.1f} | {after:.1f} |")
    names = [f"unlisted {clue}" for clue in UNLISTED] + [f"listed {clue}" for clue in LISTED]
    for name, weight in zip(names, weights.tolist(), strict=True):
        print(f"{name}: {weight:.2f}")


if __name__ == "__main__":
    main()
