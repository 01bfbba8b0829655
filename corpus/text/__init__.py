"""English and Chinese text, turned into the words and terms that engines and features share."""

from corpus.text.analyzer import Analysis, Analyzer

__all__ = ["Analysis", "Analyzer"]
