"""Reading a corpus with a frozen encoder, as fast as the machine allows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch.nn import functional

from lexspan.text.words import Ints
from lexspan.training.arrays import few_of_each, unit
from lexspan.training.data.corpus import Corpus
from lexspan.training.job import Job
from lexspan.training.networks.encoder import SWEEP_PIECES, Encoder
from lexspan.training.networks.int8 import input_peaks, with_int8_layers
from lexspan.training.networks.loop import one_thread
from lexspan.training.networks.prose import Prose, ProseBatch

_LEAST_INT8_WORDS = 3000  # fewer are read sooner than the layers are quantised and checked
_INT8_TOLERANCE = 0.2  # the states' error, in standard deviations, above which float32 is used
_USES_OF_A_WORD = 6  # that the main axes are found from
_SAMPLED_PASSAGES = 4  # to choose the 8-bit scales, and as many to check them


def read_states(job: Job, layers: Sequence[int], words: int) -> np.ndarray:
    """The standardised states of at least so many of the corpus's first words, in float16.

    The result is (words, size): the mean of the layers' outputs. No layer above the highest is run.
    """
    reader = Prose(job.encoder, job.corpus)
    passages = [passage for passage in reader.passages if passage[0] < words]
    states = np.zeros((passages[-1][-1] + 1, job.encoder.size), np.float16)

    reading = (job.encoder.name, *layers)
    known: dict[str, np.ndarray] = (job.memory or {}).get(reading, {})
    unread = []
    for passage in passages:
        if known and reader.text(passage) in known:
            states[passage] = known[reader.text(passage)]
        else:
            unread.append(passage)
    if unread:
        encoder = job.encoder.lower(max(layers))
        if job.device.type == "cpu" and len(states) >= _LEAST_INT8_WORDS:
            encoder = _quickest(encoder, reader, layers)
        _read(job, encoder, reader, layers, unread, states)
    if job.memory is not None:
        job.memory[reading] = {reader.text(passage): states[passage] for passage in passages}
    _standardise(states)
    return states


def main_axes(states: np.ndarray, corpus: Corpus, count: int) -> np.ndarray:
    """The states' directions along their main axes, the greatest first: (words, count) or narrower.

    They are centred and of a length near 1. A frequent word has no more say in the axes than a rare one.
    """
    sample = unit(states[few_of_each(corpus.folded[: len(states)], _USES_OF_A_WORD)].astype(np.float32))
    centre = sample.mean(axis=0)
    sample -= centre
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    axes = axes[:, ::-1][:, :count] / np.sqrt(variances.sum() + 1e-9)
    parts = np.array_split(states, len(states) // 8192 + 1)
    return np.concatenate([(unit(part.astype(np.float32)) - centre) @ axes for part in parts])


@torch.inference_mode()
def _states(encoder: Encoder, batch: ProseBatch, layers: Sequence[int]) -> np.ndarray:
    pieces, mask = (torch.from_numpy(array).to(encoder.device) for array in (batch.pieces, batch.mask))
    outputs = encoder.model(input_ids=pieces, attention_mask=mask, output_hidden_states=True).hidden_states
    mean = torch.stack([outputs[layer] for layer in layers]).mean(dim=0).flatten(0, 1).cpu()
    places, firsts = torch.from_numpy(batch.places), torch.from_numpy(batch.firsts)
    return functional.embedding_bag(places, mean, firsts, mode="mean").numpy()


def _quickest(encoder: Encoder, reader: Prose, layers: Sequence[int]) -> Encoder:
    """The encoder with 8-bit layers, if it then gives nearly the same states on this text."""
    places = np.linspace(0, len(reader.passages) - 1, 2 * _SAMPLED_PASSAGES).astype(int)
    sample = [reader.passages[place] for place in places]
    calibration, check = reader.batch(sample[::2]), reader.batch(sample[1::2])
    with input_peaks(encoder) as peaks:
        _states(encoder, calibration, layers)
    quick = with_int8_layers(encoder, peaks)
    expected, found = _states(encoder, check, layers), _states(quick, check, layers)
    error = np.sqrt(np.mean(np.square((found - expected) / _spread(expected))))
    return quick if error <= _INT8_TOLERANCE else encoder


def _read(
    job: Job,
    encoder: Encoder,
    reader: Prose,
    layers: Sequence[int],
    passages: list[Ints],
    states: np.ndarray,
) -> None:
    """Fill in the passages' states. On a CPU each core takes whole batches, and so waits for no other."""

    def read_group(group: list[Ints]) -> None:
        batch = reader.batch(group)
        states[np.concatenate(group)] = _states(encoder, batch, layers)

    on_cpu = job.device.type == "cpu"
    groups = reader.groups(passages, SWEEP_PIECES if on_cpu else 8 * SWEEP_PIECES)
    pool = ThreadPoolExecutor(torch.get_num_threads() if on_cpu else 1)
    with one_thread():
        try:
            for _ in job.stage("Reading the text").follow(pool.map(read_group, groups), len(groups)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)


def _spread(states: np.ndarray) -> np.ndarray:
    """Each dimension's standard deviation, with a floor for those that hardly vary."""
    spread: np.ndarray = states.std(axis=0) + 0.02 * states.std() + 1e-6
    return spread


def _standardise(states: np.ndarray) -> None:
    sample = states[:: len(states) // 20_000 + 1].astype(np.float32)
    centre, spread = sample.mean(axis=0), _spread(sample)
    for part in np.array_split(states, len(states) // 8192 + 1):
        part[:] = (part - centre) / spread
