"""What a token is, and how one that is not Chinese is stemmed and taken apart."""

import re
from collections.abc import Container, Iterable
from threading import Lock
from typing import NamedTuple

from Stemmer import Stemmer

from corpus.text.lexicon import NEGATIONS, STOP_WORDS
from corpus.text.scripts import HAN

MAX_TERM_LENGTH = 64


class Token(NamedTuple):
    word: str
    indexed: tuple[str, ...]  # in a document: the word, then its parts
    searched: tuple[str, ...] = ()  # in a query: what to look for besides the word
    is_stop: bool = False


def _token_pattern(letter: str) -> str:
    """`.net`, `wi-fi`, `1/2`, `c++`, `c#`. Every repeat is bounded, so that no text makes a huge token."""
    piece = f"{letter}{{1,{MAX_TERM_LENGTH}}}+"
    leading_dot = rf"\.(?<!{letter}\.)(?<!\.\.)(?=[a-z])"
    joint = r"[-._'&]|/(?<=\d/)(?=\d)"
    return rf"(?:{leading_dot})?{piece}(?:(?:{joint}){piece}){{0,7}}+(?:\+\+|#(?<=[a-z]#)(?!{letter}))?"


ASCII_TOKEN = re.compile(_token_pattern("[a-z0-9]"))  # the same as TOKEN on ASCII, and faster
TOKEN = re.compile(f"([{HAN}]{{1,256}})|" + "(" + _token_pattern(rf"[^\W_{HAN}]") + ")")

_CLITIC = re.compile(r"'(?:s|m|d|ll|re|ve)$")
_PIECE = re.compile(r"[^\W_]+")
_HEX = re.compile(r"0x([0-9a-f]+)")
_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_INNER_HYPHEN = re.compile(r"(?<=\D)-|-(?=\D)")  # not the one in `1-2`, which is no `12`
_MAX_ALTERNATIONS = 4  # with more changes between letters and digits, it is a hash or a serial number

_stemmer, _stemmer_lock = Stemmer("english", 0), Lock()


def read_token(spelling: str, names: Container[str] = ()) -> Token:
    """A plain word becomes its stem. A technical one, or one of `names`, stays whole and is followed by its parts."""
    if spelling in names:
        return _with_parts((spelling[:MAX_TERM_LENGTH], *read_token(spelling).indexed))
    if spelling in NEGATIONS:
        return Token("not", ("not",))
    spelling = _CLITIC.sub("", spelling)
    if spelling in STOP_WORDS:
        return Token(spelling, (spelling,), is_stop=True)
    if spelling.isalpha():
        word = _stem(spelling)
        return Token(word, (word,))
    parts = [part for piece in _PIECE.findall(spelling) for part in (piece, *_split_piece(piece))]
    forms = (spelling, _INNER_HYPHEN.sub("", spelling), *parts)
    return _with_parts(_stem(form)[:MAX_TERM_LENGTH] for form in forms)


def _with_parts(terms: Iterable[str]) -> Token:
    word, *parts = dict.fromkeys(terms)
    return Token(word, (word, *parts), tuple(part for part in parts if part not in STOP_WORDS))


def _split_piece(piece: str) -> list[str]:
    if code := _HEX.fullmatch(piece):
        return [code[1]]
    runs = _LETTERS_OR_DIGITS.findall(piece)
    return runs if len(runs) <= _MAX_ALTERNATIONS else []


def _stem(word: str) -> str:
    if not word.isalpha() or word in STOP_WORDS:
        return word
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))
