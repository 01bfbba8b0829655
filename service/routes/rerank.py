"""POST /rerank, which also speaks as Cohere's and Jina's APIs do."""

from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from corpus.documents import Document
from corpus.engines.protocol import Engine
from ranking.results import Reranked
from ranking.search import Searcher
from service import limits
from service.access import Role
from service.answers import Answer
from service.calls import Call, make_router
from service.routes.ranked import Ranking, RankingAnswer, RankingRequest

LIGHT_CHARACTERS = 100_000  # more text than this is analysed on a thread, so that it holds up no search
TITLE_CHARACTERS = 200

router = make_router()


class Candidate(BaseModel):
    """With an `id` alone, the indexed title and body are used."""

    id: limits.Id | None = None
    title: str | None = None
    body: str | None = Field(None, validation_alias=AliasChoices("body", "text"), description="Or `text`.")

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.id is None and self.title is None and self.body is None:
            raise ValueError("give an id, a title, a body or a text")
        return self

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.title, self.body)))


def _from_text(given: Any) -> Any:
    return {"body": given} if isinstance(given, str) else given


class RerankRequest(RankingRequest):
    query: limits.QueryText = Field(examples=["vpn keeps dropping"])
    documents: list[Annotated[Candidate, BeforeValidator(_from_text, json_schema_input_type=str | Candidate)]] = Field(
        max_length=limits.RERANK_DOCUMENTS, examples=[["Reset your password", "Fix a VPN that disconnects"]]
    )
    top_n: int | None = Field(None, ge=1, description="How many to return; all by default.")
    return_documents: bool | None = Field(None, description="Repeat the text that was sent.")


class Text(BaseModel):
    text: str


class Relevance(BaseModel):
    index: int = Field(description="In `documents`, from 0.")
    relevance_score: float = Field(ge=0, le=1)
    id: str | None = Field(None, description="If one was sent.")
    document: Text | None = None


class RerankAnswer(RankingAnswer):
    query: str
    results: list[Relevance] = Field(description="Best first.")


@router.post("/v2/rerank", response_model=RerankAnswer, include_in_schema=False)
@router.post("/v1/rerank", response_model=RerankAnswer, include_in_schema=False)
@router.post("/rerank", response_model=RerankAnswer)
async def rerank(call: Call, asked: RerankRequest) -> Answer:
    """Order the results of your own query. If all have ids, this is logged and gets a `search_id`.

    Also at `/v1/rerank` and `/v2/rerank`, for clients of Cohere's and Jina's APIs.
    """
    runtime, candidates = call.runtime, asked.documents
    ranking = Ranking(runtime, asked, asked.query)

    def score() -> Reranked:
        documents = _resolve(candidates, ranking.searcher, runtime.engine, call.role)
        return ranking.searcher.rerank(asked.query, documents, ranker=ranking.ranker)

    characters = sum(len(each.title or "") + len(each.body or "") for each in candidates)
    reranked = await runtime.read(score, heavy=characters > LIGHT_CHARACTERS)
    order = sorted(range(len(candidates)), key=reranked.scores.__getitem__, reverse=True)[: asked.top_n]

    results = []
    for index in order:
        result: dict[str, object] = {"index": index, "relevance_score": float(reranked.scores[index])}
        if candidates[index].id:
            result["id"] = candidates[index].id
        if asked.return_documents:
            result["document"] = {"text": candidates[index].text}
        results.append(result)
    search_id = None
    if all(each.id for each in candidates):
        shown = dict.fromkeys(str(candidates[index].id) for index in order)
        search_id = ranking.record(reranked.model, list(shown))
    return Answer(ranking.conclude(search_id, reranked.model, reranked.degraded) | {"results": results})


def _resolve(candidates: list[Candidate], searcher: Searcher, engine: Engine, role: Role) -> list[Document]:
    """The documents to score. To a caller with no key, a restricted one is exactly like one that does not exist."""
    recognised = iter(searcher.identify([each.text for each in candidates if not each.id]))
    ids = [each.id or next(recognised) for each in candidates]
    complete = [bool(each.id and (each.title or each.body)) for each in candidates]
    trusted = role is not Role.ANONYMOUS
    wanted = [id for id, whole in zip(ids, complete, strict=True) if id and not (whole and trusted)]
    indexed = engine.get(wanted) if wanted else {}

    documents = []
    for candidate, id, whole in zip(candidates, ids, complete, strict=True):
        stored = indexed.get(id or "")
        if stored and (trusted or stored.acl is None):
            documents.append(_as_sent(stored.id, candidate) if whole else stored)
        else:
            documents.append(_as_sent(id if id and trusted else "", candidate))
    return documents


def _as_sent(id: str, candidate: Candidate) -> Document:
    if candidate.title is not None:
        return Document(id, candidate.title, candidate.body or "")
    first_line, _, rest = candidate.text.partition("\n")
    if len(first_line) <= TITLE_CHARACTERS:
        return Document(id, first_line, rest)
    return Document(id, first_line[:TITLE_CHARACTERS], candidate.text)
