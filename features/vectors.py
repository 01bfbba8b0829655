"""Meaning by a token table: distilled from the encoder where there is one, and tuned on the clicks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from features.group import Reading
from features.semantic import Embedded, SemanticGroup, bags, identity_tokens, is_language, semantic_columns, word_tokens
from features.texts import Query, Texts
from features.view import Material, View
from models.arrays import Floats, Keys, hash_terms, unit
from models.dense import VectorIndex, quantize
from models.encoder import Tokenizer
from models.lookup import Frequencies, Lookup
from models.sparse import Sparse
from models.token_table import TokenTable
from models.votes import Votes
from models.whitening import whitening

RANDOM_DIMENSIONS = 256
BODY_TERMS = 300
TUNING_RATE = 0.15


@dataclass(frozen=True, eq=False)
class Vectors(SemanticGroup):
    columns = semantic_columns("vector")

    tokenizer: Tokenizer | None
    tokens: TokenTable

    @classmethod
    def fit(cls, view: View) -> Self:
        from models.training.token_table import Tower, tune_table

        material, evidence = view.material, view.evidence
        queries, documents = material.once(_bags)
        tokens = tune_table(material.once(untuned_table), Tower(queries), Tower(documents), evidence, TUNING_RATE)
        table = Embedded.of(material.documents, tokens.embed_each(documents))
        past_queries = quantize(tokens.embed_each(queries.take(evidence.clicked_queries())))
        return cls(
            table,
            VectorIndex.of(table.vectors),
            VectorIndex.of(past_queries),
            Votes.of(evidence),
            material.encoder.tokenizer if material.encoder else None,
            tokens,
        )

    def describe(self, documents: Texts) -> Embedded:
        return Embedded.of(documents, self.tokens.embed_each(_document_bags(documents, self.tokenizer)))

    def read(self, query: Query) -> Reading[Embedded]:
        pieces = _pieces(query.text, query.terms, self.tokenizer)
        vector = unit(self.tokens.embed(_query_tokens(query, pieces)))
        return self.read_vector(
            query, vector, meaningful=self.tokenizer is not None and is_language(query, len(pieces))
        )


def untuned_vectors(material: Material) -> Floats:
    """The queries' vectors before any click has moved them."""
    return unit(material.once(untuned_table).embed_each(material.once(_bags)[0]))


def untuned_table(material: Material) -> TokenTable:
    """Rare tokens weigh more. With no encoder, random vectors at least match each term with itself."""
    queries, documents = material.once(_bags)
    in_documents, in_queries = (Frequencies.count(texts.values, len(texts)) for texts in (documents, queries))
    if material.encoder:
        vectors = material.encoder.table.astype(np.float32)
        keys = np.arange(len(vectors), dtype=np.uint32)
    else:
        keys = np.intersect1d(in_documents.keys, material.documents.positions.distinct_terms())
        vectors = unit(np.random.default_rng(0).standard_normal((len(keys), RANDOM_DIMENSIONS), np.float32))
    # A word that is common only among the queries, perhaps in another language, says as little.
    rarity = np.minimum(*(each.idf(keys) / np.log(2 * each.texts + 2) for each in (in_documents, in_queries)))
    uses = (in_documents.of(keys) + in_queries.of(keys)) * rarity
    vectors = vectors @ whitening(vectors[uses > 0], uses[uses > 0])
    return TokenTable.of(Lookup.of(keys), vectors * rarity[:, None])


def _pieces(text: str, terms: Keys, tokenizer: Tokenizer | None) -> Keys:
    return tokenizer.tokenize(text).view(np.uint32) if tokenizer else terms


def _query_tokens(query: Query, pieces: Keys) -> Keys:
    return np.concatenate([pieces, word_tokens(query.words)])


def _bags(material: Material) -> tuple[Sparse, Sparse]:
    tokenizer = material.encoder.tokenizer if material.encoder else None
    queries = [_query_tokens(q, _pieces(q.text, q.terms, tokenizer)) for q in material.queries]
    return bags(queries), _document_bags(material.documents, tokenizer)


def _document_bags(documents: Texts, tokenizer: Tokenizer | None) -> Sparse:
    titles, bodies = (
        [np.unique(_pieces(text.text, hash_terms(text.terms[:BODY_TERMS]), tokenizer)) for text in texts]
        for texts in (documents.titles, documents.bodies)
    )
    return bags(titles, bodies, identity_tokens(documents))
