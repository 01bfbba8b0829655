"""What the groups that match words share."""

from dataclasses import dataclass
from typing import Self

from features.group import FeatureGroup
from features.texts import Texts
from features.view import View
from models.positions import Positions


@dataclass(frozen=True, eq=False)
class LexicalGroup(FeatureGroup[Positions]):
    """It learns nothing from clicks."""

    @classmethod
    def fit(cls, view: View) -> Self:
        return cls(view.material.documents.positions)

    def describe(self, documents: Texts) -> Positions:
        return documents.positions
