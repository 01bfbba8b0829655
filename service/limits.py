"""What one request may hold. Past a limit it is refused before any work is done."""

from typing import Annotated

from pydantic import AfterValidator, Field

QUERY_CHARACTERS = 4_000
PAGE_SIZE = 200
GROUPS = 2_000
FILTERS = 200
NAME_CHARACTERS = 512  # of a user, a session or a group
ID_CHARACTERS = 2_048
RERANK_DOCUMENTS = 1_000
HEAD_BYTES = 128 << 10
BODY_BYTES = 10 << 20
BODY_SECONDS = 15
NESTING = 16  # of a document's own fields


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it must not be blank")
    return text


QueryText = Annotated[str, Field(min_length=1, max_length=QUERY_CHARACTERS), AfterValidator(_not_blank)]
# Ids and names are strings, but a caller whose ids are numbers will send numbers.
Id = Annotated[str, Field(min_length=1, max_length=ID_CHARACTERS, coerce_numbers_to_str=True)]
Name = Annotated[str, Field(max_length=NAME_CHARACTERS, coerce_numbers_to_str=True)]
Groups = Annotated[list[Name], Field(default_factory=list, max_length=GROUPS, description="The user's. Needs a key.")]
