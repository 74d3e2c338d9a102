"""What a model needs to propose concepts by meaning, taken from an encoder so that tagging needs none.

Every name gets the sum of its pieces' vectors, which a long list's synonyms tune. A sentence embedder also
compares the text's commonest new names with a short list, whole. The work of each step is capped.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache
from torch.nn import functional

from lexspan.documents import Entity
from lexspan.errors import LexspanError
from lexspan.model.meanings import LONGEST_PIECE, Comparisons, Floats, Meanings, unit, words_of
from lexspan.tagging.enrichers.abbreviations import written_out
from lexspan.tagging.enrichers.guesses import LEAST_SYNONYMS, Guesser, concept_of
from lexspan.tagging.enrichers.nearest import highest
from lexspan.tagging.tagger import Tagger
from lexspan.terms.term import Term
from lexspan.training.job import Job
from lexspan.training.networks.loading import load_encoder

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

SIZE = 128
"""The numbers in a piece's vector."""
MOST_PIECES = 60_000
GRAM_ROWS = 30_000

MOST_SYNONYMS = 120_000
"""Of more, a sample is taken."""
MOST_STEPS, PAIRS_IN_A_STEP, EPOCHS = 300, 512, 20
LEARNING_RATE, TEMPERATURE = 0.02, 0.12

MOST_CHARACTERS_TAGGED = 2_000_000
LEAST_DOCUMENTS = 2
"""A name that only one document has leaves no trace."""
MOST_NAMES = 2_000
KEPT = 8
"""How many spellings are compared with a name for their pieces, and again for the encoder's own view."""
WORK = 7e11
"""What the encoder may spend, in weights times pieces: 8,000 short phrases for MiniLM-L6."""
PIECES_IN_A_PHRASE, MOST_PIECES_IN_A_PHRASE = 8, 24

Embed = Callable[[Sequence[str]], Floats]
Name = tuple[str, str]
"""A new name's label and text."""


def learn_meanings(tagger: Tagger, job: Job, named: bool, usual: bool) -> dict[str, bytes]:
    """The files to add to a tagger's model.

    `named` says that the user named the job's encoder, and `usual` that it is the recipe's default. A usual
    one is poor at meaning, so a sentence embedder stands in; but after a named one nothing is downloaded.
    """
    if not tagger.terms or not job.encoder_name:
        return {}
    loaded = None
    embedder_name = ENGLISH_EMBEDDER if tagger.language == "en" else MULTILINGUAL_EMBEDDER
    if usual and (not named or _is_cached(embedder_name, "config.json")):
        try:
            loaded = load_encoder(embedder_name)
        except LexspanError:  # which must not cost the training that is already done
            job.notes.append(
                f"{embedder_name} could not be loaded, so guessed concepts will be less accurate."
            )
    ends = np.cumsum([len(text) for text in job.corpus.texts])
    texts = job.corpus.texts[: int(ends.searchsorted(MOST_CHARACTERS_TAGGED)) + 1]
    names = _new_names(zip(texts, tagger.pipe(texts), strict=True))
    return meanings_of(tagger.terms, names, loaded or load_encoder(job.encoder_name), job.rng).pack()


def meanings_of(
    terms: list[Term], names: Iterable[Name], encoder: tuple[Any, Any], rng: np.random.Generator
) -> Meanings:
    """`names` are compared with the terms, the most important first. `encoder` is from `load_encoder`."""
    model, tokenizer = encoder
    meanings = tuned(piece_vectors(model, tokenizer, terms), terms, rng)
    if _embeds_sentences(model):
        weights = model.num_parameters(exclude_embeddings=True)
        phrases = int(WORK / weights / PIECES_IN_A_PHRASE)
        embed = embedder(model.eval(), tokenizer, meanings)
        meanings.comparisons = compare(list(islice(names, MOST_NAMES)), terms, meanings, embed, phrases)
    return meanings


def _new_names(tagged: Iterable[tuple[str, list[Entity]]]) -> Iterator[Name]:
    """The unlisted names in tagged texts, by the number of texts that have them."""
    documents = Counter[Name]()
    for text, entities in tagged:
        new = [one for one in entities if one.source != "list" and not (one.concept or one.name)]
        names = zip(new, written_out(text, entities, new), strict=True)
        documents.update(dict.fromkeys(((entity.label, name.lower()) for entity, name in names), 1))
    yield from (name for name, count in documents.most_common() if count >= LEAST_DOCUMENTS)


def piece_vectors(model: Any, tokenizer: Any, terms: list[Term]) -> Meanings:
    """The encoder's own vectors of its pieces, in their principal directions."""
    scripts = {_script(term.text) for term in terms[:: len(terms) // 10_000 + 1]} | {"", "LATIN"}
    spelled = _spelled_pieces(tokenizer)
    numbers: dict[str, int] = {}
    for number, piece in sorted(spelled.items(), key=lambda item: item[1] != item[1].lower()):
        word = piece.lower().removeprefix(" ")
        if words_of(word) == [word] and len(piece) <= LONGEST_PIECE and _script(word) in scripts:
            numbers.setdefault(piece.lower(), number)
    # Single characters spell any word. Of the others, the commoner have the lower numbers.
    pieces = sorted(numbers, key=lambda piece: (len(piece.strip()) > 1, numbers[piece]))[:MOST_PIECES]
    rows = model.get_input_embeddings().weight.detach().numpy()[[numbers[piece] for piece in pieces]]
    rows = rows - rows.mean(axis=0)
    directions = np.linalg.eigh(rows.T @ rows).eigenvectors[:, ::-1]
    rows = rows @ directions[:, :SIZE]
    return Meanings(pieces, rows / np.linalg.norm(rows, axis=1).mean())


def _spelled_pieces(tokenizer: Any) -> dict[int, str]:
    """Each piece as it reads after another word, and so with a space if it starts one."""
    backend = tokenizer.backend_tokenizer
    before = backend.encode("a", add_special_tokens=False).ids
    numbers = sorted(set(backend.get_vocab().values()) - set(tokenizer.all_special_ids))
    texts = backend.decode_batch([[*before, number] for number in numbers], skip_special_tokens=False)
    start = len(backend.decode(before, skip_special_tokens=False))
    return {number: text[start:] for number, text in zip(numbers, texts, strict=True)}


def _script(text: str) -> str:
    """LATIN, CYRILLIC, CJK and so on, by the first letter. Japanese mixes three, which count as one."""
    script = unicodedata.name(next(filter(str.isalpha, text), "\0"), "").partition(" ")[0]
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA")) else script


def _synonym_groups(terms: list[Term], rng: np.random.Generator) -> list[list[list[str]]]:
    """For each concept that has several names, the words of each."""
    if len(terms) > MOST_SYNONYMS:  # in stretches, because the names of a concept stand together
        starts = rng.permutation(range(0, len(terms), 1000))[: MOST_SYNONYMS // 1000]
        terms = [term for start in starts for term in terms[start : start + 1000]]
    by_concept = defaultdict(list)
    for term in terms:
        if words := words_of(term.text):
            by_concept[term.label, concept_of(term)].append(words)
    return [names for names in by_concept.values() if len(names) > 1]


@torch.enable_grad()
def tuned(meanings: Meanings, terms: list[Term], rng: np.random.Generator) -> Meanings:
    """Draw each concept's names together, and others' apart. So "renal" comes to mean "kidney"."""
    groups = _synonym_groups(terms, rng)
    sizes = np.array([len(group) for group in groups])
    if sizes.sum() - len(sizes) < LEAST_SYNONYMS:
        return meanings
    blank_grams = np.zeros((GRAM_ROWS, meanings.rows.shape[1]), np.float32)
    meanings = Meanings(meanings.pieces, np.concatenate([meanings.rows, blank_grams]))
    parts = {word: meanings.rows_of(word) for word in set(chain.from_iterable(chain.from_iterable(groups)))}
    table = torch.from_numpy(meanings.rows)
    squares = torch.full((len(table), 1), 1e-8)  # Adagrad's memory, one for each row
    for _ in range(min(MOST_STEPS, EPOCHS * sizes.sum() // (2 * PAIRS_IN_A_STEP))):
        chosen = np.unique(rng.choice(len(groups), PAIRS_IN_A_STEP, p=sizes**0.5 / (sizes**0.5).sum()))
        first = rng.integers(sizes[chosen])
        second = (first + rng.integers(1, sizes[chosen])) % sizes[chosen]
        names = [
            groups[group][at] for side in (first, second) for group, at in zip(chosen, side, strict=True)
        ]
        rows = [[row for word in name for row in parts[word][0]] for name in names]
        weights = torch.tensor([weight for name in names for word in name for weight in parts[word][1]])
        used, places = torch.tensor(list(chain.from_iterable(rows))).unique(return_inverse=True)
        starts = torch.tensor([0, *map(len, rows[:-1])]).cumsum(0)

        learning = table[used].requires_grad_()
        sums = functional.embedding_bag(places, learning, starts, mode="sum", per_sample_weights=weights)
        ones, others = functional.normalize(sums).chunk(2)
        logits, own = ones @ others.T / TEMPERATURE, torch.arange(len(ones))
        loss = functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)
        (gradient,) = torch.autograd.grad(loss, learning)
        squares[used] += gradient.square().mean(dim=1, keepdim=True)
        table[used] -= LEARNING_RATE * gradient / squares[used].sqrt()
    return meanings


def _embeds_sentences(model: Any) -> bool:
    """Only an encoder that was trained to compare phrases can. Such a one lists its modules."""
    name = model.name_or_path
    if "sentence-transformers" in name or (Path(name) / "modules.json").is_file():
        return True
    return not Path(name).exists() and _is_cached(name, "modules.json")


def _is_cached(encoder: str, file: str) -> bool:
    return isinstance(try_to_load_from_cache(encoder, file), str)


def embedder(model: Any, tokenizer: Any, meanings: Meanings) -> Embed:
    @torch.inference_mode()
    def means(phrases: Sequence[str]) -> Floats:
        vectors = np.zeros((len(phrases), model.config.hidden_size), np.float32)
        by_length = np.argsort([len(phrase) for phrase in phrases], kind="stable")
        for batch in np.array_split(by_length, len(phrases) // 128 + 1):
            texts = [phrases[at].lower() for at in batch]
            inputs = tokenizer(
                texts, padding=True, truncation=True, max_length=MOST_PIECES_IN_A_PHRASE, return_tensors="pt"
            )
            vectors[batch] = (model(**inputs)[0] * inputs["attention_mask"][..., None]).sum(dim=1).numpy()
        return unit(vectors)

    # Without what all words share, the cosines of different encoders mean about the same.
    centre = means(meanings.pieces[:: len(meanings.pieces) // 100 + 1]).mean(axis=0)
    return lambda phrases: unit(means(phrases) - centre)


def compare(
    names: list[Name], terms: list[Term], meanings: Meanings, embed: Embed, phrases: int
) -> Comparisons:
    """The encoder's view of each name's nearest spellings. It reads at most so many phrases.

    The labels with the shortest lists come first. One whose list does not fit goes by the pieces alone.
    """
    comparisons: Comparisons = {}
    sizes = Counter(term.label for term in terms)
    for label in sorted(
        {label for label, _ in names} & sizes.keys(), key=lambda label: (sizes[label], label)
    ):
        own = [name for of, name in names if of == label][: max(phrases - sizes[label], 0)]
        guesser = Guesser([term for term in terms if term.label == label] if own else [], meanings)
        if not guesser.spellings:
            continue
        phrases -= sizes[label] + len(own)
        cosines = embed(own) @ embed([spelled[0].text for spelled in guesser.terms]).T
        for name, row in zip(own, cosines, strict=True):
            if evidence := guesser.evidence(name):
                by_pieces = evidence.spellings[evidence.best_of_each_concept()[:KEPT]]
                kept = np.union1d(by_pieces, highest(row, KEPT)).tolist()
                comparisons[guesser.digest(name)] = [(at, round(float(row[at]), 3)) for at in kept]
    return comparisons
