"""The routes."""

import json
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from sempar.errors import SemparError
from sempar.model.model import Model
from sempar.web import schema
from sempar.web.access import SameSite, requiring
from sempar.web.batching import Batcher
from sempar.web.bodies import list_to_parse, list_to_rank, read_json
from sempar.web.explaining import Explain, Inspect
from sempar.web.work import Parse, Rerank, has_database

_PLAYGROUND = Path(__file__).with_name("playground")


def create_app(model: Model, token: str | None = None, names: Collection[str] | None = None) -> FastAPI:
    """`names` are the host names to answer to, or None for any."""
    app = FastAPI(title="sempar", version=version("sempar"), docs_url=None, redoc_url=None)
    app.add_middleware(SameSite, names=names)
    app.add_exception_handler(SemparError, _bad_input)
    app.add_exception_handler(RequestValidationError, _bad_input)
    batcher, guards = Batcher(), [requiring(token)] if token else []
    app.include_router(_api(model, batcher), dependencies=guards, responses=schema.REFUSALS)
    app.include_router(_playground(model, batcher), dependencies=guards, include_in_schema=False)

    @app.get("/health", operation_id="health")
    async def health() -> schema.Health:
        """Answers at once however busy the model is, and needs no token."""
        parses, executes = model.pool.parses, model.context.executor is not None
        return schema.Health(language=model.metadata.language, parses=parses, executes=executes)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PLAYGROUND / "index.html")

    app.mount("/static", StaticFiles(directory=_PLAYGROUND))
    app.openapi()["components"]["schemas"] |= schema.body_schemas()
    return app


def _api(model: Model, batcher: Batcher) -> APIRouter:
    router = APIRouter()

    def post(name: str, body: Any, answer: Any) -> Any:
        extra = schema.body_of(body)
        return router.post(f"/{name}", operation_id=name, openapi_extra=extra, response_model=answer)

    @post("parse", schema.ParseRequest, schema.Parsed)
    async def parse(request: Request, options: Annotated[schema.ParseOptions, Query()]) -> Response:
        """Programs for an utterance, best first."""
        listed = list_to_parse(await read_json(request))
        for name in schema.ParseOptions.model_fields.keys() & listed.extra.keys():
            raise SemparError(f'"{name}" belongs in the address, as /parse?{name}=..., and not in the body')
        return _json(await batcher.submit(Parse(model, **options.model_dump()), listed))

    @post("rerank", schema.RerankRequest, schema.Ranked)
    async def rerank(request: Request, options: Annotated[schema.RerankOptions, Query()]) -> Response:
        """The record with its candidates best first."""
        listed = list_to_rank(await read_json(request))
        return _json(await batcher.submit(Rerank(model, options.threshold), listed))

    return router


def _playground(model: Model, batcher: Batcher) -> APIRouter:
    router = APIRouter(prefix="/playground")
    about = {
        "language": model.metadata.language,
        "parses": model.pool.parses,
        "needsDatabase": not has_database(model, None),
    }

    @router.get("/model")
    async def describe() -> Response:
        return _json(json.dumps(about))

    @router.post("/explain")
    async def explain(request: Request) -> Response:
        return _json(await batcher.submit(Explain(model), list_to_rank(await read_json(request))))

    @router.post("/inspect")
    async def inspect(request: Request) -> Response:
        return _json(await batcher.submit(Inspect(model), list_to_rank(await read_json(request))))

    return router


async def _bad_input(request: Request, error: Exception) -> Response:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        detail = "; ".join(f"the option {each['loc'][-1]}: {each['msg'].lower()}" for each in error.errors())
    return _json(json.dumps({"detail": detail}), 422)


def _json(text: str, status: int = 200) -> Response:
    return Response(text, status, media_type="application/json")
