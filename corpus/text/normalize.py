"""One spelling for text that looks the same: width, case, accents, invisible characters and script."""

import re
import unicodedata
from functools import lru_cache

from corpus.text.scripts import has_chinese, simplify

_ASCII = bytes(code if 32 <= code < 127 else 32 for code in range(256)).lower()
_KANA_VOICING = 8  # the one combining class that makes another letter, rather than an accent
_LOOK_ALIKES = {
    **dict.fromkeys("‘’‚‛′ʼ´", "'"),
    **dict.fromkeys("“”„‟″", '"'),
    **dict.fromkeys("‐‑‒–−﹣", "-"),
    **dict.fromkeys("⁄∕", "/"),
    **dict.fromkeys("™℠", " "),  # NFKC would glue `tm` to the name
    **dict.fromkeys("\u034f\u115f\u1160\u3164\uffa0", ""),  # invisible, though not classed as such
    "♯": "#",
    # Text copied from a PDF has radicals in place of characters, and NFKC leaves the simplified ones alone.
    **dict(
        zip(
            "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰",
            "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙",
            strict=True,
        )
    ),
}
# Cyrillic and Greek letters that pass for Latin ones. They are replaced only where they touch a Latin letter.
_FOREIGN, _LATIN = "авекмнорстухіјѕο", "abekmhopctyxijso"
_DISGUISED = re.compile(f"[{_FOREIGN}](?:(?<=[a-z].)[{_FOREIGN}]*|[{_FOREIGN}]{{0,8}}(?=[a-z]))")
_UNDISGUISED = str.maketrans(_FOREIGN, _LATIN)
# Punctuation, printable ASCII and the common Chinese characters are left as they are; the rest needs a closer look.
_UNUSUAL = re.compile("[^ -~\u4e00-\u9fff、。《》【】]")


def normalize(text: str) -> str:
    text = text.encode().translate(_ASCII).decode() if text.isascii() else _fold(text)
    return " ".join(text.split())


def _fold(text: str) -> str:
    # Character by character, since NFKC of a whole text is quadratic in a run of accents.
    text = _UNUSUAL.sub(lambda match: fold_character(match[0]), text).lower()
    text = _DISGUISED.sub(lambda match: match[0].translate(_UNDISGUISED), unicodedata.normalize("NFC", text))
    return simplify(text) if has_chinese(text) else text


@lru_cache(maxsize=8192)
def fold_character(character: str) -> str:
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
    category = unicodedata.category(character)
    if category == "Cf" or unicodedata.name(character, "").startswith("VARIATION SELECTOR"):
        return ""
    if category in ("Cc", "Cs"):  # control characters and lone surrogates
        return " "
    pieces = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(_LOOK_ALIKES.get(c, c) for c in pieces if unicodedata.combining(c) in (0, _KANA_VOICING))
