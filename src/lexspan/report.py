"""Presenting scores: a table for the terminal, and a page with every error in its context."""

from collections import defaultdict
from importlib.resources import files
from string import Template
from typing import Any

from lexspan.display import STYLE, context, escape, mark, printable
from lexspan.documents import Entity
from lexspan.scoring import ERRORS, Comparison, Outcome

_MEANINGS = {
    "missed": "Gold mentions left with no prediction.",
    "spurious": "Predictions left with no gold mention.",
    "boundary": "The right label, on a span that starts or ends in the wrong place.",
    "label": "The wrong label, on the same span or one that overlaps it.",
}
_NAMED_DOCUMENTS = 3
_RATES = ("precision", "recall", "f1")
_HEADER = ["label", "precision", "recall", "F1", "overlap F1", "gold", "predicted"]


def table(scores: dict[str, Any]) -> str:
    """The scores as plain text, in per cent."""
    rows = [_HEADER, *([printable(label), *cells] for label, *cells in _rows(scores))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    errors = ", ".join(f"{count:,} {kind}" for kind, count in scores["errors"].items())
    return "\n".join([*lines, "", f"Errors: {errors}.", *_recalls(scores)])


def notes(comparison: Comparison, scores: dict[str, Any], unread: int) -> list[str]:
    """What a reader must know before trusting the scores."""
    found = []
    if unread:
        found.append(f"Records or annotations that could not be read, and are left out: {unread:,}.")
    for documents, fate in (
        (comparison.gold_only, "Gold documents with no predictions, whose mentions count as missed"),
        (comparison.predicted_only, "Predicted documents that the gold lacks, which are left out"),
    ):
        if documents:
            ids = [repr(document.id) for document in documents[:_NAMED_DOCUMENTS]]
            more = ", …" if len(documents) > _NAMED_DOCUMENTS else ""
            found.append(f"{fate}: {len(documents):,} ({', '.join(ids)}{more}).")
    labels = scores["labels"].items()
    gold_only = ", ".join(repr(label) for label, counts in labels if not counts["predicted"])
    predicted_only = ", ".join(repr(label) for label, counts in labels if not counts["gold"])
    if not scores["gold"]:
        found.append("The gold holds no annotations. Give the annotated file first, then the predictions.")
    elif not scores["predicted"]:
        found.append("The predictions hold no mentions. Give the file that `tag` or `match` wrote.")
    elif gold_only and predicted_only:
        found.append(
            f"Only the gold has {gold_only}, and only the predictions have {predicted_only}. "
            "If they mean the same, pass --rename OLD=NEW."
        )
    return found


def page(comparison: Comparison, scores: dict[str, Any], title: str, warnings: list[str]) -> str:
    """One HTML page that loads nothing else."""
    header = "".join(f"<th>{name}</th>" for name in _HEADER)
    rows = (
        f"<tr><th>{escape(label)}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}"
        f'<td><div class="bar"><i style="width:{cells[2]}%"></i></div></td></tr>'
        for label, *cells in _rows(scores)
    )
    return Template(files("lexspan").joinpath("report.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        style=STYLE,
        documents=f"{comparison.paired + len(comparison.gold_only):,}",
        **{rate: f"{100 * scores[rate]:.1f}" for rate in _RATES},
        notes="".join(f'<p class="note">{escape(note)}</p>' for note in warnings),
        table=f"<tr>{header}<td></td></tr>{''.join(rows)}",
        recalls=" ".join(_recalls(scores)),
        links="".join(f'<a href="#{k}">{k} <b>{count:,}</b></a>' for k, count in scores["errors"].items()),
        errors="\n".join(_section(kind, comparison.outcomes) for kind in ERRORS),
    )


def _rows(scores: dict[str, Any]) -> list[list[str]]:
    rows = []
    for label, figures in [*scores["labels"].items(), ("overall", scores)]:
        rates = [*(figures[rate] for rate in _RATES), figures["overlap"]["f1"]]
        counts = [figures["gold"], figures["predicted"]]
        rows.append([label, *(f"{100 * rate:.1f}" for rate in rates), *(f"{count:,}" for count in counts)])
    return rows


def _recalls(scores: dict[str, Any]) -> list[str]:
    return [
        f"Recall on {name} names: {100 * part['recall']:.1f} ({part['correct']:,} of {part['gold']:,})."
        for name in ("listed", "unlisted")
        if (part := scores.get(name))
    ]


def _section(kind: str, outcomes: list[Outcome]) -> str:
    """The errors of one kind, grouped by name, the most frequent first."""
    groups = defaultdict(list)
    for outcome in outcomes:
        if outcome.kind == kind:
            names = tuple((e.text.casefold(), e.label) for e in outcome.mentions.values())
            groups[names].append(outcome)
    parts = [f'<section id="{kind}"><h3>{kind.capitalize()}</h3><p>{_MEANINGS[kind]}</p>']
    for _, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        alone = [Entity(0, len(e.text), e.label, e.text) for e in group[0].mentions.values()]
        heading = " → ".join(mark(entity.text, [entity]) for entity in alone)
        parts.append(f"<details><summary><b>{len(group):,}</b> {heading}</summary>")
        parts += [*map(_example, group), "</details>"]
    return "\n".join([*parts, "</section>" if groups else "<p>None.</p></section>"])


def _example(outcome: Outcome) -> str:
    """Where an error is, and its line as each side marks it."""
    mentions = outcome.mentions
    lines = ""
    if outcome.document.text:
        line, moved = context(outcome.document.text, mentions.values(), width=45)
        for side, entity in zip(mentions, moved, strict=True):
            lines += f'<dt>{side}</dt><dd dir="auto">{mark(line, [entity])}</dd>'
    spans = " → ".join(f"{e.start}–{e.end}" for e in mentions.values())
    return f'<dl>{lines}<dd class="place">{escape(str(outcome.document.id))} · {spans}</dd></dl>'
