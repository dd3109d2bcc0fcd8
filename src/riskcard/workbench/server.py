"""The workbench's few addresses, and the server that answers at them."""

import socket
from importlib.resources import files
from mimetypes import guess_type
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import uvicorn
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from riskcard.errors import RiskcardError
from riskcard.report.pages.rendering import COMPONENT_STYLES, static
from riskcard.tables.limits import LARGEST_SPEC
from riskcard.workbench import actions, outputs, pages
from riskcard.workbench.bench import Bench, Refusal
from riskcard.workbench.guard import Guard

LARGEST_UPLOAD = 200_000_000  # bytes; a larger table can be named on the command line
_WAIT_BUSY, _WAIT_IDLE = 0.25, 0.8  # seconds until a request for news is answered, with or without any


class _Seen(BaseModel):
    view: pages.ViewName = "data"
    tick: int = -1


class _Action(_Seen):
    name: str
    revision: str
    fields: dict[str, Any] = {}


class _Upload(_Seen):
    name: str
    use: Literal["data", "review", "answers"] = "data"


def _own(*names: str) -> str:
    return "\n".join(files(__package__).joinpath("static", name).read_text("utf-8") for name in names)


def application(bench: Bench, key: str, port: int, largest_upload: int = LARGEST_UPLOAD) -> Guard:
    style = static("theme.css", *COMPONENT_STYLES, "page.css") + _own("workbench.css")
    script = static("dom.js") + _own("morph.js", "link.js", "controls.js")

    def news(seen: _Seen, wait: bool = False) -> Response:
        with bench.lock:
            try:
                bench.look()
            except RiskcardError as error:
                if bench.refusal is None or bench.refusal.note != error.note:
                    bench.refuse(Refusal(error.note))
            if wait and seen.tick == bench.tick:
                bench.lock.wait(_WAIT_BUSY if bench.busy else _WAIT_IDLE)
            return JSONResponse(pages.news(bench, seen.view, seen.tick))

    def poll(request: Request) -> Response:
        return news(_Seen.model_validate(dict(request.query_params)), wait=True)

    async def act(request: Request) -> Response:
        asked = _Action.model_validate_json(await request.body())
        await run_in_threadpool(actions.act, bench, asked.name, asked.fields, asked.revision)
        return await run_in_threadpool(news, asked)

    async def upload(request: Request) -> Response:
        asked = _Upload.model_validate(dict(request.query_params))
        with TemporaryDirectory(prefix="riskcard-") as folder:
            with (file := Path(folder, "upload")).open("wb") as stream:
                async for chunk in request.stream():
                    stream.write(chunk)
            await run_in_threadpool(actions.take_file, bench, file, asked.name, asked.use)
        return await run_in_threadpool(news, asked)

    def download(request: Request) -> Response:
        name = request.path_params["name"]
        with bench.lock:
            run, made = bench.run, filter(None, map(bench.made, ("comparison", "review", "form")))
            more = {name: file for item in made for name, file in item.files.items()}
        try:
            content = more.get(name) or outputs.output(run, name, more)
        except RiskcardError as error:  # a browser would only say that the download failed
            with bench.lock:
                bench.refuse(Refusal(error.note))
            raise
        if content is None:
            raise HTTPException(404)
        # A page states the rest of its policy itself, since it is also read as a file.
        headers = {"Content-Security-Policy": "frame-ancestors 'self'"}
        if not name.endswith(".html"):
            headers["Content-Disposition"] = f'attachment; filename="{name}"'
        return Response(content, headers=headers, media_type=guess_type(name)[0] or "text/plain")

    def refused(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 400)

    routes = [
        Route("/", lambda _: HTMLResponse(pages.shell(largest_upload))),
        Route("/workbench.css", lambda _: Response(style, media_type="text/css")),
        Route("/workbench.js", lambda _: Response(script, media_type="text/javascript")),
        Route("/news", poll),
        Route("/act", act, methods=["POST"], max_body_size=LARGEST_SPEC),
        Route("/upload", upload, methods=["POST"], max_body_size=largest_upload),
        Route("/files/{name}", download),
    ]
    handlers = dict.fromkeys((ValueError, ClientDisconnect), refused)
    return Guard(Starlette(routes=[Mount(f"/{key}", routes=routes)], exception_handlers=handlers), key, port)


def server_for(bench: Bench, key: str, listener: socket.socket, **more: Any) -> uvicorn.Server:
    """Nothing is logged, since every address holds the key. Run it on `listener`."""
    app = application(bench, key, listener.getsockname()[1], **more)
    options: dict[str, Any] = {
        "ws": "none",
        "lifespan": "off",
        "proxy_headers": False,
        "server_header": False,
    }
    return uvicorn.Server(
        uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=5, **options)
    )
