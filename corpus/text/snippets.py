"""The passage of a document to show under its title, and the words in it to mark."""

from collections.abc import Sequence

from corpus.text.analyzer import Analyzer


def make_snippet(analyzer: Analyzer, body: str, terms: Sequence[str], length: int = 200) -> str:
    lowered = body.lower()
    places = [place for term in terms if (place := lowered.find(term)) >= 0] if len(body) > length else []
    start = max(0, min(places, default=0) - length // 5)
    return " ".join(body[start : start + length].split())


def highlight(analyzer: Analyzer, text: str, terms: Sequence[str]) -> list[tuple[int, int]]:
    lowered, spans = text.lower(), []
    for start, end in sorted((place, place + len(term)) for term in terms if (place := lowered.find(term)) >= 0):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans
