"""Traditional and Simplified Chinese, with OpenCC."""

import re
from collections.abc import Callable
from functools import cache

from corpus.text.lexicon import REGIONAL_WORDS, TAIWAN_SPELLINGS

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"  # the inside of a regex character class

_HAN = re.compile(f"[{HAN}]")
_TAIWAN_SPELLING = re.compile("|".join(sorted(TAIWAN_SPELLINGS, key=len, reverse=True)))
_REPLACED = TAIWAN_SPELLINGS | REGIONAL_WORDS


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def simplify(text: str) -> str:
    # OpenCC has a table of Taiwan words too (`tw2sp`), but it rewrites good Simplified text: 文件 to 文档.
    return _converter("t2s")(_TAIWAN_SPELLING.sub(lambda match: TAIWAN_SPELLINGS[match[0]], text))


def chinese_spellings(term: str) -> list[str]:
    """How a term may be written in raw text, likeliest first."""
    words = [term, *(regional for regional, mainland in _REPLACED.items() if mainland == term)]
    return list(dict.fromkeys([*words, *map(_converter("s2tw"), words)]))


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(name).convert
    return convert
