"""Finding an analysed term in raw text, without analysing the text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from corpus.text.analyzer import Analyzer
from corpus.text.scripts import chinese_spellings, has_chinese

_LETTERS = re.compile("[a-z]*")
_MAX_NEAR_MISSES = 32  # so that `c` in a long text costs no more than any other term


class Cursor:
    """Steps through the places where one term occurs. `start` and `end` are the current one."""

    __slots__ = ("_analyzer", "_last", "_needle", "_term", "_text", "end", "start")

    def __init__(self, analyzer: Analyzer, term: str, text: str, needle: str, last: int) -> None:
        self._analyzer, self._term, self._text, self._needle, self._last = analyzer, term, text, needle, last
        self.start = self.end = -1

    def advance(self, position: int) -> bool:
        """Move to the first place from `position` on, if there is one."""
        for _ in range(_MAX_NEAR_MISSES):
            if position > self._last:
                break
            self.start = self._text.find(self._needle, position)
            if end := self._end_of_word():
                self.end = end
                return True
            position = self.start + 1
        return False

    def _end_of_word(self) -> int:
        """Where the term ends, or 0 if the needle is only a piece of some other word."""
        text, start, needle = self._text, self.start, self._needle
        end = start + len(needle)
        if not needle.isascii():
            return end
        if start and _run_on(text[start - 1], needle[0]):
            return 0
        if not needle.isalpha():
            return 0 if _run_on(needle[-1], text[end : end + 1]) else end
        word = text[start:end] + _LETTERS.match(text, end, end + 32)[0]  # type: ignore[index]  # it always matches
        return start + len(word) if word == self._term or self._term in self._analyzer.read_token(word).indexed else 0


def find_terms(analyzer: Analyzer, text: str, terms: Iterable[str]) -> list[Cursor]:
    """A cursor at the first place of each term that occurs."""
    lowered, cursors = None, []
    for term in terms:
        if term.isascii():
            # Unlike `str.lower`, this keeps every offset, and it is several times faster beyond ASCII.
            haystack = lowered = lowered or text.encode("ascii", "replace").lower().decode()
        else:
            haystack = text
        for needle, telltale in _needles(term):
            if telltale in haystack and (last := haystack.rfind(needle)) >= 0:
                cursor = Cursor(analyzer, term, haystack, needle, last)
                if cursor.advance(0):
                    cursors.append(cursor)
                break
    return cursors


@lru_cache(maxsize=16_384)
def _needles(term: str) -> list[tuple[str, str]]:
    """What to look for, each with one of its characters, whose absence is much quicker to prove."""
    return [(needle, min(set(needle) - set(term) or needle)) for needle in _spellings(term) if needle]


def _spellings(term: str) -> list[str]:
    if has_chinese(term):
        return chinese_spellings(term)
    if not term.isascii():
        return [term, term.title()]
    # A stem may end in a letter that the word lacks: `polici` for policy, `file` for filing.
    return [term[:-1] if len(term) > 2 and term.isalpha() and term[-1] in "ei" else term]


def _run_on(left: str, right: str) -> bool:
    return (left.isalpha() and right.isalpha()) or (left.isdigit() and right.isdigit())
