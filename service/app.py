"""The HTTP application."""

from importlib.metadata import version

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from service.gateway import Gateway
from service.routes import documents, feedback, operations, pages, queries, rerank, search
from service.runtime import Runtime


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPI(
        title="Clickrank",
        summary="Search that learns from clicks.",
        version=version("clickrank"),
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.runtime = runtime
    for module in (search, feedback, rerank, documents, queries, operations, pages):
        app.include_router(module.router)
    app.include_router(operations.probes)
    app.mount("/console", pages.assets)
    app.add_middleware(Gateway, runtime=runtime)
    if origins := runtime.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["authorization"]
        )
    return app
