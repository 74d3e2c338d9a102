"""The few lines that tell a user what training found."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from lexspan.tagging.tagger import Tagger
from lexspan.training.job import Job

_SHOWN = 12


def summarise(job: Job, tagger: Tagger) -> str:
    texts, terms = list(job.corpus.texts), job.matcher.terms
    lines = list(job.notes)
    if terms:
        hits = [hit for found in job.matcher.hits(texts) for hit in found if hit.terms]
        found = {term.text.casefold() for hit in hits for term in hit.terms}
        count = sum(term.text.casefold() in found for term in terms)
        lines.append(f"Terms: {len(terms):,} read, {count:,} found in the text.")
        matched = Counter(entity.text.lower() for entities in job.matcher.pipe(texts) for entity in entities)
        lines += _line(
            "Most frequent matches", (f"{text} ({count})" for text, count in matched.most_common(_SHOWN))
        )
    ambiguous = [f"{text} ({', '.join(labels)})" for text, labels in job.matcher.ambiguous.items()]
    lines += _line("Listed under several labels, and left to the context", ambiguous)
    lines += _line("Listed, but tagged only where the context agrees", tagger.decoder.doubted)
    known = {job.corpus.phrase(span).lower() for span in job.gold}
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
        lines += _line(f"New names, {label}", best)
    return "\n".join(lines)


def _line(title: str, items: Iterable[str]) -> list[str]:
    names = [" ".join(item.split()) for item in items]
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return [f"{title}: {', '.join(names[:_SHOWN])}{more}"] if names else []
