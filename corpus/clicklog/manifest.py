"""The one file that says what the loaded log holds. Replacing it is what commits a change."""

from datetime import datetime
from pathlib import Path
from secrets import token_hex

import orjson
from pydantic import BaseModel, Field

from corpus.errors import ClickrankError
from corpus.files import write_atomically

FORMAT = 1


class Batch(BaseModel, frozen=True):
    """The rows that one file brought."""

    id: int
    source: str
    loaded: datetime
    file: str
    rows: int  # without those that another batch counts
    clicks: int
    first: datetime | None
    last: datetime | None


class Manifest(BaseModel):
    format: int = FORMAT
    batches: list[Batch] = []
    last_id: int = 0  # an unloaded batch's id is not given out again
    salt: str = Field(default_factory=token_hex)
    forgotten: list[str] = []  # salted hashes of user ids

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        if not path.exists():
            return cls()
        try:
            stored = orjson.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise ClickrankError(f"{path} has format {stored['format']}, and needs a newer Clickrank")
            return cls.model_validate(stored)
        except (ValueError, KeyError, TypeError):
            raise ClickrankError(f"{path} is damaged; restore it from a backup") from None

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=2).encode())
