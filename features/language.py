"""Whether the query and the document are in the same language. If not, sharing no words says little."""

import numpy as np

from features.group import Column, Reading
from features.lexical import LexicalGroup
from features.texts import Query
from models.positions import Positions


class Language(LexicalGroup):
    columns = (Column("more_chinese_than_query"),)

    def read(self, query: Query) -> Reading[Positions]:
        share = np.float32(query.chinese)
        return Reading(lambda table, rows: (table.chinese[rows] - share)[None])
