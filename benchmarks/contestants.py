"""The systems that speed.py times. Each loader gives a function from texts to their entities."""

import random
import sys
from functools import partial
from itertools import count, islice

import lexspan
from lexspan.files import staged

UPDATES, BATCH = 30, 4


def import_spacy():
    """spaCy as it starts where torch is not installed. Otherwise it imports torch, which takes seconds."""
    sys.modules["torch"] = None
    import spacy

    return spacy


def train_spacy(documents, language, folder, updates=UPDATES):
    """spaCy's default NER. Brief training does for timing: the network's work does not depend on it."""
    spacy = import_spacy()
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank(language)
    nlp.add_pipe("ner")
    examples = []
    chance = random.Random(0)
    for document in chance.sample(documents, min(updates * BATCH, len(documents))):
        gold = nlp.make_doc(document.text)
        spans = [gold.char_span(e.start, e.end, e.label) for e in document.entities]
        gold.ents = spacy.util.filter_spans(filter(None, spans))
        examples.append(spacy.training.Example(nlp.make_doc(document.text), gold))
    optimizer = nlp.initialize(lambda: examples)
    epochs = (example for _ in count() for example in chance.sample(examples, len(examples)))
    for batch in islice(spacy.util.minibatch(epochs, BATCH), updates):
        nlp.update(batch, sgd=optimizer, drop=0.1)
    with staged(folder) as stage:
        nlp.to_disk(stage)


def tagger(folder):
    return lexspan.load(folder).pipe


def matcher(terms):
    return lexspan.Matcher(terms).pipe


def spacy_ner(folder):
    nlp = import_spacy().load(folder)
    return lambda texts: (document.ents for document in nlp.pipe(texts))


def phrase_matcher(terms):
    spacy = import_spacy()
    nlp = spacy.blank("en")
    phrases = spacy.matcher.PhraseMatcher(nlp.vocab, attr="LOWER")
    for label in {label for _, label in terms}:
        phrases.add(label, nlp.tokenizer.pipe(text for text, its in terms if its == label))
    return lambda texts: (
        spacy.util.filter_spans(phrases(document, as_spans=True)) for document in nlp.tokenizer.pipe(texts)
    )


def flashtext(terms):
    from flashtext import KeywordProcessor

    keywords = KeywordProcessor()
    for text, label in terms:
        keywords.add_keyword(text, label)
    return partial(map, partial(keywords.extract_keywords, span_info=True))


def transformers_pipeline(encoder):
    """The pipeline with a head that finds nothing, so it has no entities to gather, which flatters it."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        encoder, id2label=dict(enumerate(["O", "B-X", "I-X"]))
    )
    model.classifier.bias.data[0] = 100
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    return transformers.pipeline(
        "token-classification",
        model,
        tokenizer=tokenizer,
        aggregation_strategy="simple",
        stride=16,
        device="cpu",
    )
