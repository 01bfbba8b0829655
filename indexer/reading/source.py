"""A file's bytes and text, wherever they come from."""

import codecs
import gzip
import io
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from charset_normalizer import CharsetMatch, from_bytes

from corpus.errors import ClickrankError
from indexer.reading.limits import MAX_LINE, max_unpacked

ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "big5", "cp1252"]  # on a tie, the earlier
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Source:
    path: Path  # `-` is standard input
    encoding: str | None = None
    sheet: str | None = None

    @property
    def name(self) -> str:
        return "standard input" if str(self.path) == "-" else bytes(self.path).decode(errors="replace")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The unpacked bytes, seekable. Temporary copies have no name, so that a killed run leaves none behind."""
        with ExitStack() as stack:
            file = sys.stdin.buffer if str(self.path) == "-" else stack.enter_context(self.path.open("rb"))
            if not file.seekable():
                pipe, file = file, stack.enter_context(TemporaryFile())
                shutil.copyfileobj(pipe, file)
            if peek(file, 2) == b"\x1f\x8b":
                packed, file = file, stack.enter_context(TemporaryFile())
                _gunzip(packed, file)
            file.seek(0)
            yield file


@contextmanager
def blamed(name: str) -> Iterator[None]:
    """Put a file's name before any complaint about it."""
    try:
        yield
    except ClickrankError as error:
        raise ClickrankError(f"{name}: {error}") from None
    except UnicodeError as error:
        raise ClickrankError(f"{name}: {error}; name the file's encoding with --encoding") from None


def peek(file: BinaryIO, size: int) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def size_of(file: BinaryIO) -> int:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def _gunzip(packed: BinaryIO, unpacked: BinaryIO) -> None:
    try:
        with gzip.open(packed) as stream:
            while block := stream.read(_BLOCK):
                unpacked.write(block)
                if unpacked.tell() > (limit := max_unpacked(packed.tell())):
                    raise ClickrankError(f"it unpacks to over {limit:,} bytes, too much for its size; gunzip it first")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ClickrankError(f"the gzip file is damaged or cut short ({error})") from None


def as_text(file: BinaryIO, encoding: str | None) -> io.TextIOWrapper:
    """The file as text, with every kind of line end read as a newline."""
    if encoding is None:
        matches = from_bytes(_telling_sample(file), cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
        if not matches:
            raise ClickrankError("it is not text in a usual encoding; if it is text, name the encoding with --encoding")
        encoding = min(matches, key=_unlikeliness).encoding
    file.seek(0)
    return io.TextIOWrapper(file, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)


def _unlikeliness(match: CharsetMatch) -> tuple[bool, bool, float, int]:
    """A few Chinese words are valid in several encodings. Big5 taken for GB18030 gives characters for private use."""
    private = bool(re.search("[\ue000-\uf8ff]", str(match)))
    return match.encoding != "utf_8", private, match.chaos, ENCODINGS.index(match.encoding)


def _telling_sample(file: BinaryIO) -> bytes:
    """The first stretch that is not ASCII, which may lie far into a mostly English log."""
    for block in iter(partial(file.read, _BLOCK), b""):
        if not block.isascii():
            wide = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            return block if wide else block + re.split(rb"[\0-/]", file.read(MAX_LINE), maxsplit=1)[0]
    return b""


def lines_of(text: io.TextIOWrapper) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise ClickrankError(f"line {number} is longer than {MAX_LINE:,} characters")
        yield line
