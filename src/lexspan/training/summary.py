"""The few lines that tell a user what training found."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from lexspan.tagging.tagger import Tagger
from lexspan.training.data.inputs import Inputs
from lexspan.training.job import Job

_SHOWN = 12


def summarise(job: Job, inputs: Inputs, tagger: Tagger) -> str:
    texts, terms = list(job.corpus.texts), job.matcher.terms
    lines = [f"Encoder: {job.encoder_name or 'none'}", _amount(job, inputs), *job.unused, *job.notes]
    matched = Counter[str]()
    if terms:
        drafts = list(job.matcher.drafts(texts))
        found = {term.text.casefold() for draft in drafts for hit in draft.hits for term in hit.terms}
        count = sum(term.text.casefold() in found for term in terms)
        lines.append(f"Terms: {len(terms):,} read, {count:,} found in the text.")
        matched.update(e.text.lower() for draft in drafts for e in draft.entities if e.source == "list")
        lines += listing(
            "Most frequent matches", (f"{text} ({count})" for text, count in matched.most_common(_SHOWN))
        )
    ambiguous = [f"{text} ({', '.join(labels)})" for text, labels in job.matcher.ambiguous.items()]
    fate = "given the first" if tagger.decoder.matching == "plain" else "left to the context"
    lines += listing(f"Listed under several labels, and {fate}", ambiguous)
    lines += listing("Listed, but tagged only where the context agrees", tagger.decoder.doubted)
    lines += listing(
        "In lower case, tagged only where the context agrees", tagger.decoder.doubted_in_lower_case
    )
    known = {*matched, *(job.corpus.phrase(span).lower() for span in job.gold)}
    scores: defaultdict[tuple[str, str], float] = defaultdict(float)
    spellings = {}
    for entities in tagger.pipe(texts[job.annotated :]):
        for entity in entities:
            if entity.source == "model" and (name := entity.text.lower()) not in known:
                scores[name, entity.label] += (entity.score or 0) ** 4  # sure before frequent
                spellings[name] = entity.text
    ranked = sorted(scores, key=lambda key: -scores[key])
    for label in job.labels:
        best = [spellings[name] for name, own in ranked if own == label]
        lines += listing(f"New names, {label}", best)
    return "\n".join(lines)


def _amount(job: Job, inputs: Inputs) -> str:
    line = f"Text: {len(job.corpus):,} words"
    if job.annotated:
        line += f", with {len(job.gold):,} mentions in {job.annotated:,} annotated documents"
    if inputs.raw_share < 1:
        line += f"; a sample of {inputs.raw_share:.2%} of the raw text (--set words=N for more)"
    return f"{line}. Language: {inputs.language.code} (--language sets it)."


def listing(title: str, items: Iterable[str]) -> list[str]:
    names = [" ".join(item.split()) for item in items]
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return [f"{title}: {', '.join(names[:_SHOWN])}{more}"] if names else []
