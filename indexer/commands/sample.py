"""The command that writes the bundled sample."""

from argparse import Namespace
from pathlib import Path

from indexer.commands.common import Commands


def register(commands: Commands) -> None:
    summary = "Write made-up help-desk articles and a simulated click log, to try Clickrank on."
    parser = commands.add_parser("sample", help=summary, description=summary)
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to write docs.jsonl, clicks.csv and README.txt")
    parser.set_defaults(run=sample)


def sample(args: Namespace) -> None:
    from indexer.sample.files import write_sample

    print("The articles are made up and the clicks are simulated. Wrote:", *write_sample(args.folder), sep="\n  ")
