"""/health, /ready and /metrics."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse

from corpus.documents import Scope
from service.answers import Answer, Problem
from service.calls import Call, make_router
from service.runtime import Runtime

probes = APIRouter()
router = make_router()


class Health(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ready"]
    model: str | None = Field(description="The bundle that this worker serves.")
    degraded: bool = Field(description="There is a bundle, but it cannot be loaded, so BM25 answers.")


@probes.get("/health", response_model=Health)
async def health() -> Answer:
    """Whether the process is alive. Needs no key."""
    return Answer({"status": "ok"})


@probes.get("/ready", response_model=Readiness, responses={503: {"model": Problem}})
async def ready(request: Request) -> Answer:
    """Whether a search would be answered, which takes the engine but no model. Needs no key."""
    runtime: Runtime = request.app.state.runtime
    await runtime.read(lambda: runtime.engine.search(["ready"], Scope(), 1))
    served = runtime.rankers.current
    return Answer({"status": "ready", "model": served.bundle, "degraded": served.degraded})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(call: Call) -> Response:
    """Prometheus metrics, over all of this server's workers."""
    return Response(generate_latest(call.runtime.metrics), media_type=CONTENT_TYPE_LATEST)
