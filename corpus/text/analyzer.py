"""The one analysis of text, for documents and for queries."""

from functools import cached_property, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from corpus.documents import Document
from corpus.text.chinese import Segmenter, load_segmenter
from corpus.text.lexicon import STOP_WORDS
from corpus.text.normalize import normalize
from corpus.text.tokens import ASCII_TOKEN, TOKEN, Token, read_token

RULES_VERSION = 1  # raise it with any change to the terms that a document gets
MAX_QUERY_TERMS = 256


class Analysis(NamedTuple):
    text: str  # normalised
    words: list[str]  # content words, in reading order
    terms: list[str]  # to index or to search for: words and their parts


class Analyzer:
    """Thread-safe. It loads what Chinese needs when Chinese first appears, or on `warm`."""

    def __init__(self, dictionary: Path | None = None) -> None:
        self.fingerprint = f"{RULES_VERSION}-{blake2b(b'', digest_size=8).hexdigest()}"
        self._read_token = lru_cache(maxsize=65_536)(read_token)

    def warm(self) -> None:
        self.analyze_query("預熱")

    def analyze(self, text: str) -> Analysis:
        text = normalize(text)
        tokens = self._tokenize(text)
        return Analysis(text, _content_words(tokens), [term for token in tokens for term in token.terms])

    def analyze_query(self, text: str) -> Analysis:
        text = normalize(text)
        tokens = self._tokenize(text)
        words = _content_words(tokens)
        parts = [term for token in tokens if not token.is_stop for term in token.terms[1:] if term not in STOP_WORDS]
        return Analysis(text, words, list(dict.fromkeys(words + parts))[:MAX_QUERY_TERMS])

    def index_terms(self, document: Document) -> list[str]:
        return self.analyze(document.title).terms + self.analyze(document.body).terms

    def _tokenize(self, text: str) -> list[Token]:
        if text.isascii():
            return list(map(self._read_token, ASCII_TOKEN.findall(text)))
        tokens = []
        for chinese, other in TOKEN.findall(text):
            tokens += self._segmenter.cut(chinese) if chinese else [self._read_token(other)]
        return tokens

    @cached_property
    def _segmenter(self) -> Segmenter:
        return load_segmenter(())


def _content_words(tokens: list[Token]) -> list[str]:
    return [token.word for token in tokens if not token.is_stop] or [token.word for token in tokens]
