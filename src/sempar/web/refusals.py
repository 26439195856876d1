"""A refusal's body: in OpenAI's shape under `/v1`, and a `detail` elsewhere."""

import json
from collections.abc import Mapping

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sempar.errors import SemparError

_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


def refusal(path: str, status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    body: dict[str, object] = {"detail": cause}
    if path.startswith("/v1/"):
        status = 400 if status == 422 else status
        kind = "invalid_request_error" if status < 500 else "server_error"
        body = {"error": {"message": cause, "type": kind, "param": None, "code": _CODES.get(status)}}
    return Response(json.dumps(body), status, headers, "application/json")


async def refuse(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        return refusal(path, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        causes = (f"the option {each['loc'][-1]}: {each['msg'].lower()}" for each in error.errors())
        return refusal(path, 422, "; ".join(causes))
    if isinstance(error, SemparError):
        return refusal(path, 422, str(error))
    return refusal(path, 500, "the server failed: see its log")


HANDLED = HTTPException, RequestValidationError, SemparError, Exception
