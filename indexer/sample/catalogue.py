"""The sample's articles. Each file in `articles/` is a category, and each table in it an article."""

import tomllib
from importlib.resources import files
from typing import Any, NamedTuple

from corpus.documents import Document
from corpus.text.scripts import has_chinese

# What people look for and no article answers.
UNANSWERED = ("parking permit", "canteen menu", "figma", "gym", "班车时刻表", "公积金", "年假", "kubernetes", "名片")


class Article(NamedTuple):
    document: Document
    asks: list[str]  # what people type when they need it, commonest first
    popular: bool


def read_articles() -> list[Article]:
    categories = sorted((files("indexer.sample") / "articles").iterdir(), key=lambda file: file.name)
    return [
        _article(slug, file.name.removesuffix(".toml"), table)
        for file in categories
        if file.name.endswith(".toml")
        for slug, table in tomllib.loads(file.read_text(encoding="utf-8")).items()
    ]


def _article(slug: str, category: str, table: dict[str, Any]) -> Article:
    document = Document(
        id=slug,
        title=table["title"],
        body=table["body"],
        url=f"https://help.example.com/{category}/{slug}",
        acl=tuple(table["acl"]) if "acl" in table else None,
        fields={"category": category, "language": _language(table["title"])},
    )
    return Article(document, table["asks"], table.get("popular", False))


def _language(title: str) -> str:
    if not has_chinese(title):
        return "en"
    return "mixed" if any(character.isascii() and character.isalpha() for character in title) else "zh"
