"""The server's routes. No text is logged."""

import asyncio
import json
import socket
import sys
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Message

from fstgec.corrector import Pipeline
from fstgec.errors import FstgecError, InputError
from fstgec.serve.access import EXTENSIONS, Access
from fstgec.serve.languagetool import LANGUAGES, Check
from fstgec.serve.queue import OverloadedError, Queue

_BYTES_PER_CHARACTER = 40
"""A request has room for escapes and markup."""
_WAITING_TEXTS = 4
_FILES = {"/": "page.html", "/page.js": "page.js", "/page.css": "page.css"}
_POLICY = "default-src 'self'; img-src blob: data:; frame-ancestors 'none'"

type Handler = Callable[[dict[str, str]], Awaitable[Response]]


def build_app(
    pipeline: Pipeline, limit: int, hosts: Collection[str] = (), origins: Collection[str] = ()
) -> Starlette:
    """Return an ASGI application that takes texts of up to `limit` characters."""
    queue, origins = (
        Queue(pipeline, _WAITING_TEXTS * limit),
        [o.lower().rstrip("/") for o in origins],
    )

    def within_limit(text: str) -> str:
        if len(text) > limit:
            raise HTTPException(413, f"{len(text):,} characters are past the limit of {limit:,}")
        return text

    async def check(fields: dict[str, str]) -> Response:
        asked = Check(fields)
        text = "" if asked.asks_nothing else within_limit(asked.text.read)
        found = await asyncio.wrap_future(queue.submit(text))
        return Response(json.dumps(asked.answer(*found)), media_type="application/json")

    async def lattice(fields: dict[str, str]) -> Response:
        job = queue.submit(within_limit(fields.get("text", "")), pipeline.cascade)
        cascade = await asyncio.wrap_future(job)
        picture = await asyncio.to_thread(lambda: cascade.draw().render())
        return Response(picture, media_type="image/svg+xml")

    def page(request: Request) -> Response:
        path = Path(__file__).with_name(_FILES[request.url.path])
        return FileResponse(path, headers={"Content-Security-Policy": _POLICY})

    most = _BYTES_PER_CHARACTER * limit + 10_000
    routes = [
        Route("/v2/check", _endpoint(check, most), methods=["GET", "POST"]),
        Route("/v2/languages", lambda _: JSONResponse(LANGUAGES)),
        Route("/lattice", _endpoint(lattice, most), methods=["POST"]),
        *(Route(path, page) for path in _FILES),
    ]
    sharing = Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_origin_regex=EXTENSIONS,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        allow_private_network=True,
    )
    access = Middleware(Access, [host.lower() for host in hosts], origins)
    return Starlette(routes=routes, middleware=[access, sharing])


def _endpoint(handle: Handler, most: int) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            work = asyncio.ensure_future(handle(await _fields(request, most)))
            # An editor gives up on a request at each keystroke, and then it need not be done.
            leaving = asyncio.ensure_future(request.receive())
            await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
            leaving.cancel()
            return Response(status_code=499) if work.cancel() else work.result()
        except ClientDisconnect:
            return Response(status_code=499)
        except OverloadedError:
            return PlainTextResponse("the server is busy; try again", 503, {"Retry-After": "2"})
        except FstgecError as error:
            return PlainTextResponse(str(error), 400 if isinstance(error, InputError) else 500)
        except HTTPException:
            raise
        except Exception as error:  # Its message and traceback might quote the text.
            print(f"fstgec: a request failed with {type(error).__name__}", file=sys.stderr)
            return PlainTextResponse(f"internal error: {type(error).__name__}", 500)

    return endpoint


async def _fields(request: Request, most: int) -> dict[str, str]:
    too_large, body = (
        HTTPException(413, f"the request is past the limit of {most:,} bytes"),
        bytearray(),
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large

    async def whole() -> Message:
        return {"type": "http.request", "body": bytes(body)}

    form = await Request(request.scope, whole).form(max_files=0, max_part_size=most)
    return {name: str(value) for name, value in (*request.query_params.items(), *form.items())}


def listen(host: str, port: int) -> socket.socket:
    """Take the port, so that a busy one fails before the models load."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error


def run(app: Starlette, listening: socket.socket) -> None:
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listening])
