"""Who may ask, how much, and how many at once. It runs before any upload is parsed."""

import asyncio
import ipaddress
import json
import re
import secrets
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD = 64_000_000  # bytes
MAX_WAITING = 16
_UPLOAD_SECONDS = 120
_KEY_IN_BODY = 100_000  # bytes read from someone who has shown no token yet
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _RefusalError(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        self.response = JSONResponse({"error": message}, status, headers)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Without a token only loopback names are answered, so no site can rebind its own name to it."""

    def __init__(self, app: ASGIApp, token: str | None, max_waiting: int = MAX_WAITING) -> None:
        self._app, self._token, self._free = app, token, max_waiting

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_site(request.headers)
            if request.method in ("GET", "HEAD"):
                is_public = scope["path"] in ("/", "/languages", "/openapi.json") or scope["path"].startswith(
                    "/static/"
                )
                if not is_public:
                    self._check_token(_bearer(request.headers))
                return await self._app(scope, receive, send_with_headers)
            await self._admit(request, send_with_headers)
        except _RefusalError as refusal:
            await refusal.response(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass

    async def _admit(self, request: Request, send: Send) -> None:
        body = None
        if self._token and not _bearer(request.headers) and request.url.path == "/translate":
            body = await _read(request, _KEY_IN_BODY)  # where LibreTranslate's clients put it
        self._check_token(_bearer(request.headers) if body is None else _api_key(body))
        if not self._free:
            raise _RefusalError(503, "the server is busy; try again in a moment", {"Retry-After": "2"})
        self._free -= 1
        try:
            unread = [await _read(request, MAX_UPLOAD) if body is None else body]

            async def replay() -> Message:
                return {"type": "http.request", "body": unread.pop()} if unread else await request.receive()

            await self._app(request.scope, replay, send)
        finally:
            self._free += 1

    def _check_site(self, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin or "").netloc
        except ValueError as error:
            raise _RefusalError(400, "the Host or Origin header is malformed") from error
        if not self._token and not is_loopback(name):
            raise _RefusalError(403, "this server answers only to localhost")
        if origin is not None and origin_host.lower() != host.lower():
            raise _RefusalError(403, "pages from other sites may not call this server")

    def _check_token(self, given: str) -> None:
        if self._token and not secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
            raise _RefusalError(401, "this server needs its token", {"WWW-Authenticate": "Bearer"})


def _bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _api_key(body: bytes) -> str:
    try:
        return str(json.loads(body)["api_key"])
    except ValueError, LookupError, TypeError, RecursionError:
        text = body.decode(errors="replace")
        part = re.search(r'name="api_key"\r\n\r\n(.*)\r\n', text)
        return part[1] if part else parse_qs(text).get("api_key", [""])[0]


async def _read(request: Request, limit: int) -> bytes:
    too_large = _RefusalError(413, f"the request is larger than the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError as error:
        raise _RefusalError(408, "the upload took too long") from error
    return bytes(body)
