"""A document, and who may see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    title: str
    body: str = ""
    url: str | None = None
    acl: tuple[str, ...] | None = None  # the groups that may see it: None is everybody, empty is nobody
    fields: Mapping[str, Any] = field(default_factory=dict)  # anything else, as JSON values, for filters

    @property
    def version(self) -> int:
        """A 63-bit hash of the id and the text. Engines return it for each hit, as numbers are their cheapest field."""
        content = "\0".join((self.id, self.title, self.body)).encode()
        return int.from_bytes(blake2b(content, digest_size=8).digest()) >> 1


@dataclass(frozen=True, slots=True)
class Scope:
    """The documents that a search may return. The default is the public ones."""

    groups: tuple[str, ...] = ()
    filters: tuple[tuple[str, str], ...] = ()  # (field, value): any of one field's values, and every field
    ignore_acl: bool = False


EVERYTHING = Scope(ignore_acl=True)
