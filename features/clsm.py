"""The paper's deep model: the cosine between the query's and the title's CLSM vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from features.group import FeatureGroup, Reading, score
from features.texts import Query, Texts
from features.view import Material, View
from models.clsm import Clsm, ClsmShape
from models.dense import Directions, cosines, quantize
from models.ragged import Ragged


@dataclass(frozen=True, eq=False)
class ClsmCosine(FeatureGroup[Directions]):
    columns = (score("clsm_cosine"),)

    model: Clsm

    @classmethod
    def fit(cls, view: View, shape: ClsmShape | None = None) -> Self:
        from models.training.clsm import train_clsm

        titles = view.material.documents.title_words
        model = train_clsm(view.material.once(query_words), titles, view.evidence, shape or ClsmShape())
        return cls(quantize(model.embed(titles)), model)

    def describe(self, documents: Texts) -> Directions:
        return quantize(self.model.embed(documents.title_words))

    def read(self, query: Query) -> Reading[Directions]:
        vector = self.model.embed(Ragged.of([query.words], np.uint32))[0]
        return Reading(lambda table, rows: cosines(table, rows, vector)[None])


def query_words(material: Material) -> Ragged:
    return Ragged.of([query.words for query in material.queries], np.uint32)
