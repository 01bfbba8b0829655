"""Cutting runs of Chinese characters into words, with jieba."""

import warnings
from collections.abc import Mapping
from functools import cache, lru_cache
from threading import Lock

from corpus.text.lexicon import STOP_WORDS, TAIWAN_WORDS
from corpus.text.tokens import MAX_TERM_LENGTH, Token

_loading = Lock()


class Segmenter:
    def __init__(self, words: Mapping[str, int | None]) -> None:
        """`words` are added to jieba's own, each with a frequency, or with None to be just frequent enough."""
        with warnings.catch_warnings(action="ignore"):  # old regex escapes, and pkg_resources
            import jieba

        self._jieba = jieba.Tokenizer()
        # Left to itself, jieba would log to stderr and unmarshal whatever lies in the shared temp folder.
        self._jieba.FREQ, self._jieba.total = self._jieba.gen_pfdict(self._jieba.get_dict_file())
        self._jieba.initialized = True
        for word, mainland in TAIWAN_WORDS.items():
            self._jieba.add_word(word, max(self._jieba.suggest_freq(word), self._jieba.FREQ.get(mainland, 0)))
        for word, frequency in words.items():
            self._jieba.add_word(word, frequency)
        self._read_word = lru_cache(maxsize=65_536)(self._take_apart)

    def cut(self, run: str) -> list[Token]:
        return [self._read_word(word) for word in self._jieba.cut(run, HMM=HMM)]

    def _take_apart(self, word: str) -> Token:
        word = TAIWAN_WORDS.get(word, word)[:MAX_TERM_LENGTH]
        spans = (word[start : start + size] for size in (2, 3, 4) for start in range(len(word) - size + 1))
        inner_words = [span for span in spans if self._jieba.FREQ.get(span)]
        return Token(word, tuple(dict.fromkeys((word, *inner_words, *word))), word in STOP_WORDS)


HMM = False


def load_segmenter(words: tuple[tuple[str, int | None], ...]) -> Segmenter:
    """One for each dictionary in a process, as it takes half a second and 60 MB."""
    with _loading:
        return _load_segmenter(words)


@cache
def _load_segmenter(words: tuple[tuple[str, int | None], ...]) -> Segmenter:
    return Segmenter(dict(words))
