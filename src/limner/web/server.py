"""What the photo page and a study share: the application's frame, and running it."""

import logging
import mimetypes
import os
import socket
from pathlib import Path
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from limner import __version__
from limner.errors import LimnerError, ModelError, UsageError, one_line
from limner.photos.cards import FONT
from limner.web.guard import MAX_UPLOAD, MAX_WAITING, Guard, is_loopback

log = logging.getLogger(__name__)
_STATIC = Path(__file__).with_name("static")
_SHORTEST_TOKEN = 8
MultiPartParser.spool_max_size = MAX_UPLOAD  # or a photo would pass through a temporary file
# Windows' registry may call it text/plain, and browsers refuse a module of that type.
mimetypes.add_type("text/javascript", ".js")


class Failure(BaseModel):
    error: str


def frame(page: str, token: str | None, max_waiting: int = MAX_WAITING) -> FastAPI:
    """FastAPI's own documentation pages are off, because they load scripts from elsewhere."""
    app = FastAPI(
        title="Limner",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
    )
    app.add_middleware(Guard, token=token, max_waiting=max_waiting)
    app.get("/", include_in_schema=False)(lambda: FileResponse(_STATIC / page))
    app.get("/static/serif.otf", include_in_schema=False)(lambda: FileResponse(FONT))
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (LimnerError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 400, f"{'.'.join(map(str, first['loc'])).removeprefix('body.')}: {first['msg']}"
    elif isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    else:
        status, message = 500 if isinstance(error, ModelError) else 400, str(error)
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)


def choose_token(host: str, given: str | None) -> str | None:
    token = given or os.environ.get("LIMNER_TOKEN") or None
    if not token and not is_loopback(host):
        raise UsageError(f"others could reach {host}, so it needs a token: set LIMNER_TOKEN, or give --token")
    if token and not (len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise UsageError(f"a token has {_SHORTEST_TOKEN} or more ASCII characters")
    return token


def serve(app: FastAPI, host: str, port: int, token: str | None) -> None:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {one_line(error)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    log.info("Open %s%s", address, f"#token={quote(token)}" if token else "")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])
