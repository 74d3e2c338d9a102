"""`lexspan train`"""

import argparse
import os
import sys
from pathlib import Path

from lexspan import formats
from lexspan.cli import options, term_options
from lexspan.display import printable
from lexspan.model.folder import CARD, SPARE_CARD, check_target
from lexspan.training.api import train
from lexspan.training.data.sources import Named
from lexspan.training.recipes import RECIPES


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: lexspan train --terms Drug=drugs.txt --text notes/ --out model"
    term_options.add_terms(parser, "a list of names")
    for name, purpose in (
        ("--text", "raw text; any annotations in it are ignored"),
        ("--annotations", "annotated documents"),
    ):
        parser.add_argument(
            name, action="extend", nargs="+", default=[], metavar="PATH", help=f"{purpose} (repeatable)"
        )
    parser.add_argument("--out", required=True, metavar="MODEL", help="the model folder to write")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="FILE", help="names never to tag (repeatable)"
    )
    parser.add_argument("--decisions", metavar="FILE", help="the answers that `lexspan review` saved")
    parser.add_argument(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help="a Hugging Face encoder (default: a small one that suits the language, or the recipe's own)",
    )
    options.add_language(parser, default="detected")
    parser.add_argument(
        "--device", metavar="DEVICE", help="cpu, cuda or mps (default: a GPU if there is one)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    parser.add_argument("--recipe", default="default", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument(
        "--phrases", metavar="FILE", help="names without labels, for the distant and autoner recipes"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="a recipe's setting (repeatable)",
    )
    options.add_reading(parser, annotations=True)


def _setting(value: str) -> tuple[str, str]:
    key, equals, new = value.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f'"{value}" is not KEY=VALUE, as in epochs=4')
    return key.strip(), new.strip()


def run(args: argparse.Namespace) -> int:
    # Torch's threads otherwise spin while they wait, which slows training manyfold on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    check_target(args.out)  # before minutes of work
    problems = options.Problems()

    def read(paths: list[str], annotations: bool) -> Named | None:
        if not paths:
            return None
        # Beside --text, the names of fields are meant for it, and annotations may have other ones.
        hints = annotations and bool(args.text)
        documents = formats.read(
            paths, annotations=annotations, fields_are_hints=hints, report=problems, **options.reading(args)
        )
        return Named(documents, paths)

    terms, excluded = term_options.lists(args, problems)
    phrases = [args.phrases] if args.phrases else []
    tagger = train(
        Named(terms, args.terms) if args.terms else None,
        read(args.text, annotations=False),
        read(args.annotations, annotations=True),
        exclude=Named(excluded, args.exclude or args.terms) if excluded or args.exclude else None,
        decisions=args.decisions,
        phrases=Named(term_options.names(phrases, args, problems), phrases) if phrases else None,
        encoder=args.encoder,
        language=args.language,
        device=args.device,
        seed=args.seed,
        recipe=args.recipe,
        settings=dict(args.set),
    )
    tagger.save(args.out)
    print(printable(tagger.summary), file=sys.stderr)
    if problems.count:
        print(f"Left out: {problems.count:,} records or annotations, each reported above.", file=sys.stderr)
    if Path(args.out, SPARE_CARD).exists():
        print(f"The folder's {CARD} is kept as it was. The new model card is {SPARE_CARD}.", file=sys.stderr)
    print(f"Saved the model in {args.out}", file=sys.stderr)
    return 0
