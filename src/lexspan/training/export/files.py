"""A network's files, and their check against the network itself."""

from collections.abc import Callable, Mapping

import numpy as np
import safetensors.numpy
from torch import nn

from lexspan.errors import LexspanError
from lexspan.model.bodies import network_of
from lexspan.model.features import Pieces
from lexspan.model.folder import Model
from lexspan.text.words import BLOCK, Ints, blocks
from lexspan.training.data.corpus import Corpus, ranges
from lexspan.training.networks.encoder import Batch

_CHECKED_WORDS = 3000
_CONTEXT_WORDS = 1000  # read past the last word that is checked


def packed(
    network: Mapping[str, object], pieces: Pieces, weights: Mapping[str, np.ndarray], graphs: dict[str, bytes]
) -> Model:
    arrays = {name: np.ascontiguousarray(array) for name, array in weights.items()}
    files = graphs | {
        "weights.safetensors": safetensors.numpy.save(arrays),
        "tokenizer.json": pieces.tokenizer.to_str().encode(),
    }
    return Model({"network": network}, files)


def relative_error(
    exported: Model, model: nn.Module, corpus: Corpus, batches: Callable[[Ints], list[Batch]]
) -> float:
    """How far the files' outputs on the first documents' strings lie from the trained network's.

    `batches` gives the model's inputs for some words of one document.
    """
    network = network_of(exported)
    from_files, from_model = [], []
    for text, words in zip(corpus.texts, ranges(corpus.documents), strict=True):
        if len(words):
            outputs, _ = network.read(next(blocks([text])))
            # Of a long document, the start: the end of its first window lacks its context.
            size = min(len(words) if len(text) <= BLOCK else len(outputs) // 2 + 1, _CHECKED_WORDS)
            from_files.append(outputs[:size])
            parts = [model(*batch.inputs).cpu().numpy() for batch in batches(words[: size + _CONTEXT_WORDS])]
            from_model.append(np.concatenate(parts)[:size])
        if sum(map(len, from_files)) > _CHECKED_WORDS:
            break
    found, expected = np.concatenate(from_files), np.concatenate(from_model)
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def disagreement() -> LexspanError:
    return LexspanError(
        "The exported network does not agree with the trained one, so no model was made. "
        "Try another --encoder, and report this as a fault in lexspan."
    )
