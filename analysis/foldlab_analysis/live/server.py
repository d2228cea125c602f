"""The web server: one fixed page, and a socket for each visitor."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import product
from urllib.parse import urlsplit

import uvicorn
from starlette import status
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from foldlab.errors import InputError, RunError
from foldlab.models.registry import MODELS
from foldlab.studies import STUDIES
from foldlab.studies.bases.fields import POPULATIONS
from foldlab_analysis.live import work
from foldlab_analysis.live.controls import controls_of
from foldlab_analysis.live.markup import TEMPLATES
from foldlab_analysis.live.pool import Pool, Turn, Urgency
from foldlab_analysis.live.visit import Shared, Visit
from foldlab_analysis.views.layout import Topic
from foldlab_analysis.views.registry import VIEWS, usual_view

MOST_VISITORS, MOST_CORES = 500, 8
MOST_BYTES = 4096  # of one message
FILES = {
    "/": ("live.html", "text/html"),
    "/live.css": ("live.css", "text/css"),
    "/live.js": ("live.js", "text/javascript"),
}
HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:", "Cache-Control": "no-cache"}


def serve(host: str, port: int, cores: int) -> None:
    """Until Ctrl-C."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}. Give another --port or --host.") from None
    name = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(host, f"[{host}]" if ":" in host else host)
    print(f"http://{name}:{listener.getsockname()[1]}/", flush=True)
    config = uvicorn.Config(_application(min(cores, MOST_CORES)), log_level="warning", ws_max_size=MOST_BYTES)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are cleared away then too
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _application(cores: int) -> Starlette:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, object]]:
        pool = Pool(cores, partial(work.rehearse, STUDIES["risk-estimates"], {}, draw=True))
        rehearsal = asyncio.create_task(_rehearse_all(pool))
        yield {"shared": Shared(pool), "visits": set()}
        rehearsal.cancel()
        pool.close()

    stories = {study: usual_view(study).story for study in VIEWS if study.name in STUDIES}
    content = {"stories": stories, "topics": list(Topic), "controls_of": controls_of}
    routes = [
        Route(path, Response(TEMPLATES.get_template(name).render(content), headers=HEADERS, media_type=kind))
        for path, (name, kind) in FILES.items()
    ]
    return Starlette(routes=[*routes, WebSocketRoute("/visit", _welcome)], lifespan=lifespan)


async def _welcome(socket: WebSocket) -> None:
    """Only our own page may connect, and not that of another site which a visitor has open."""
    origin, visits = socket.headers.get("origin"), socket.state.visits
    if (origin and urlsplit(origin).netloc != socket.headers.get("host")) or len(visits) >= MOST_VISITORS:
        await socket.close()
        return
    visits.add(visit := Visit(socket, socket.state.shared))
    try:
        await socket.accept()
        await visit.converse()
    except ValueError, KeyError:  # not a message of our page
        await socket.close(status.WS_1008_POLICY_VIOLATION)
    finally:
        visits.remove(visit)


async def _rehearse_all(pool: Pool) -> None:
    """While nobody needs the workers, each loads what the studies, models and populations need."""
    models = [{"model": name} for name, model in MODELS.items() if model.kernel]
    populations = [{"population": name} for name in POPULATIONS]
    for typed, study in product([{}, *models, *populations], STUDIES.values()):
        for _ in range(pool.size):
            with suppress(InputError, RunError):
                await pool.run(Turn(Urgency.REHEARSING, 0, 0), work.rehearse, study, typed)
