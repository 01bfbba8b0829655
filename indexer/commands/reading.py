"""The flags of every command that reads a table."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError


def add_reading_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("reading a file").add_argument
    flag("--map", action="append", default=[], type=_pair, metavar="FIELD=COLUMN", help="name a column")
    flag("--encoding", type=_encoding, help="(default: detected)")
    flag("--sheet", metavar="NAME", help="of a workbook (default: the one that has the columns)")


def add_loading_flags(parser: ArgumentParser) -> None:
    """For a command that stores what it reads."""
    parser.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave a column out")
    parser.add_argument("--dry-run", action="store_true", help="show the mapping, some rows and counts; store nothing")
    add_reading_flags(parser)


def _pair(text: str) -> tuple[str, str]:
    field, _, column = text.partition("=")
    if not column:
        raise ArgumentTypeError(f"{text!r} is not like title=subject")
    return field.strip(), column.strip()


def _encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise ArgumentTypeError(f"{name!r} is not an encoding") from None
