"""`lexspan eval`: score predictions against gold annotations."""

import argparse
import json
from pathlib import Path

from lexspan import formats, report
from lexspan.cli import options, term_options
from lexspan.errors import LexspanError, remark
from lexspan.files import staged
from lexspan.scoring import compare
from lexspan.tagging.matcher import Matcher
from lexspan.text.lexicon import ENGLISH


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", metavar="GOLD", help="the annotated documents: a file or folder, in any format"
    )
    parser.add_argument("predicted", metavar="PREDICTED", help='the same documents, tagged; "-" reads a pipe')
    parser.add_argument("--json", action="store_true", help="print the scores as JSON, from 0 to 1")
    parser.add_argument("--report", metavar="FILE.html", help="write a page with each error in its context")
    term_options.add_terms(parser, "a term list, to give recall on listed and unlisted names apart")
    options.add_language(parser, default=ENGLISH)
    options.add_reading(parser, annotations=True)


def run(args: argparse.Namespace) -> int:
    if args.report and not args.report.lower().endswith((".html", ".htm")):  # so it never replaces data
        raise LexspanError(f"{args.report}: the report is a web page. End its name with .html.")
    matcher = Matcher(term_options.terms(args), language=args.language or ENGLISH) if args.terms else None
    problems = options.Problems()
    paths = args.gold, args.predicted
    comparison = compare(*(formats.read(path, report=problems, **options.reading(args)) for path in paths))
    scores = comparison.scores(matcher)
    notes = report.notes(comparison, scores, problems.count)
    for note in notes:
        remark(note)
    if args.report:
        title = f"{Path(args.predicted).name} against {Path(args.gold).name}"
        with staged(args.report) as path:
            path.write_text(report.page(comparison, scores, title, notes), encoding="utf-8")
    print(json.dumps(scores, indent=2) if args.json else report.table(scores))
    return 1 if problems.count else 0
