"""Traditional and Simplified Chinese, with OpenCC."""

import re
from collections.abc import Callable
from functools import cache
from itertools import chain, islice, product

from corpus.text.lexicon import REGIONAL_WORDS, TAIWAN_SPELLINGS

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"  # the inside of a regex character class

_HAN = re.compile(f"[{HAN}]")
_TAIWAN_SPELLING = re.compile("|".join(sorted(TAIWAN_SPELLINGS, key=len, reverse=True)))
_REPLACED = TAIWAN_SPELLINGS | REGIONAL_WORDS


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def simplify(text: str) -> str:
    # OpenCC has a table of Taiwan words too (`tw2sp`), but it rewrites good Simplified text: 文件 to 文档.
    return _to_simplified()(_TAIWAN_SPELLING.sub(lambda match: TAIWAN_SPELLINGS[match[0]], text))


def chinese_spellings(term: str) -> list[str]:
    """How a term may be written in raw text, likeliest first."""
    words = [term, *(regional for regional, mainland in _REPLACED.items() if mainland == term)]
    forms = _traditional_forms()
    traditional = (islice(product(*(forms.get(character, character) for character in word)), 6) for word in words)
    return list(dict.fromkeys([*words, *map("".join, chain.from_iterable(traditional))]))


@cache
def _traditional_forms() -> dict[str, str]:
    """`t2s` turned round, for Big5's common characters. OpenCC's own `s2tw` would take 40 MB in every worker."""
    codes = product(range(0xA4, 0xC7), (*range(0x40, 0x7F), *range(0xA1, 0xFF)))
    common = _HAN.findall("".join(bytes(code).decode("big5", "ignore") for code in codes))
    forms: dict[str, str] = {}
    for traditional, simplified in zip(common, _to_simplified()(" ".join(common)).split(), strict=True):
        forms[simplified] = forms.get(simplified, "") + traditional
    return forms


@cache
def _to_simplified() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
