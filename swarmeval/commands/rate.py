"""`swarmeval rate`: export a study's blinded rating sheet, or merge filled ones back."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from swarmeval.commands.run import add_study, prepare, say, write_report
from swarmeval.errors import InputError
from swarmeval.text import plural


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--export", type=Path, metavar="SHEET", help="write a blank sheet, .csv or .xlsx")
    add("--merge", type=Path, nargs="+", metavar="SHEET", help="filled sheets, one for each rater")
    parser.add_argument("--out-of", type=float, metavar="N", help="the best rating (default: 100)")


def run(args: Namespace) -> int:
    prepared = prepare(args)
    from swarmeval.runner.metering.ledger import Ledger
    from swarmeval.runner.results.export import write_results
    from swarmeval.runner.results.ratings import export_sheet, merge_sheets

    if not prepared.folder.terms.exists():
        raise InputError(f"There is no study in {prepared.folder.path}. Run it first.")
    with prepared.folder.locked():
        if args.export:
            number = export_sheet(prepared, args.export)
            say([f"Solutions in {args.export}: {number:,}. Rate each from 0 (reject) to 100."])
            return 0
        sheets, replaced = merge_sheets(prepared.folder, args.merge, args.out_of)
        say(f"{path} replaces the ratings that came from that file before." for path in replaced)
        attempts = write_results(prepared, Ledger(prepared.folder.ledger))
    assert attempts is not None
    rated, graded = attempts["user_acceptance"].count(), attempts["score"].count()
    say([f"{rated:,} of {graded:,} graded attempts have a rating, from {plural(sheets, 'sheet')}."])
    return write_report(prepared, attempts, args)
