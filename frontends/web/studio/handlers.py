"""The studio's request handlers. The browser keeps the labels; the server only caches the pages."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec
from aiohttp import web

from ....config import limits
from ....config.errors import BusyError, UsageError
from ....extraction.kinds.registry import PLACE
from ....extraction.page import Page
from ....extraction.wrappers.wrapper import Wrapper
from ..app_keys import CLIENT
from ..bodies import build_json_response, read_body, read_json
from ..middleware.security_headers import CSP_HEADER
from . import sanitizer
from .export import ExportRequest, export_rows
from .harvest import iter_harvest_events
from .inference import infer_page_records
from .page_cache import StudioPageCache
from .session import LabelSession, learn_from_session
from .wrapper_files import SavedExamples, attach_examples, build_site_wrapper, normalize_url, read_examples

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SNIFFED_LENGTH = 1024
_MAX_CONTROL_CHARACTER_SHARE = 0.02


class Studio:
    """Runs page processing on one thread, off the event loop. A queued job is dropped if its request is cancelled."""

    def __init__(self) -> None:
        self.pages = StudioPageCache()
        self.save_lock = asyncio.Lock()
        self.harvest_slots = asyncio.Semaphore(limits.MAX_STUDIO_HARVESTS)
        self._executor = ThreadPoolExecutor(1, "studio")
        self._job_slots = asyncio.Semaphore(limits.MAX_STUDIO_JOBS)

    async def run_job[T](self, job: Callable[[], T]) -> T:
        if self._job_slots.locked():
            raise BusyError(f"the studio has {limits.MAX_STUDIO_JOBS} jobs waiting; try again shortly")
        async with self._job_slots:
            return await asyncio.wrap_future(self._executor.submit(job))

    async def close(self, app: web.Application) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


class _FetchRequest(msgspec.Struct, frozen=True):
    url: str


class _RestoreRequest(msgspec.Struct, frozen=True):
    html: str
    url: str | None = None


class _GuessRequest(LabelSession, frozen=True):
    wrapper: str | None = None
    """A wrapper without examples, whose rows are the guess."""


class _HarvestRequest(msgspec.Struct, frozen=True):
    wrapper: str
    url: str


class _WrapperRequest(msgspec.Struct, frozen=True, kw_only=True):
    wrapper: str
    examples: SavedExamples | None = None


class _SaveRequest(_WrapperRequest, frozen=True):
    pattern: str
    replace: bool = False


STUDIO = web.AppKey("studio", Studio)

routes = web.RouteTableDef()


@routes.post("/api/studio/fetch")
async def fetch_page(request: web.Request) -> web.Response:
    url = normalize_url((await read_json(request, _FetchRequest)).url)
    return await _open_page(request, (await request.app[CLIENT].fetch_page(url)).to_page())


@routes.post("/api/studio/upload")
async def upload_page(request: web.Request) -> web.Response:
    return await _open_page(request, Page(await read_body(request, limits.MAX_PAGE_BYTES)))


@routes.post("/api/studio/restore")
async def restore_page(request: web.Request) -> web.Response:
    body = await read_json(request, _RestoreRequest, limits.MAX_STUDIO_BYTES)
    return build_json_response({"key": request.app[STUDIO].pages.add(Page(body.html, body.url))})


@routes.get("/studio/pages/{key}")
async def show_page(request: web.Request) -> web.Response:
    studio = request.app[STUDIO]
    page, styled = studio.pages[request.match_info["key"]], request.query.get("styles") != "off"
    sanitized_html = await studio.run_job(lambda: sanitizer.sanitize_html(page, styled))
    return web.Response(text=sanitized_html, content_type="text/html", headers={CSP_HEADER: sanitizer.SANDBOX_CSP})


@routes.post("/api/studio/learn")
async def learn_wrapper(request: web.Request) -> web.Response:
    session = await read_json(request, LabelSession)
    pages = _get_session_pages(request, session)
    return build_json_response(await request.app[STUDIO].run_job(lambda: learn_from_session(session, pages)))


@routes.post("/api/studio/guess")
async def infer_records(request: web.Request) -> web.Response:
    body = await read_json(request, _GuessRequest, limits.MAX_WRAPPER_BYTES)
    pages, wrapper = _get_session_pages(request, body), Wrapper.from_json(body.wrapper) if body.wrapper else None
    return build_json_response(await request.app[STUDIO].run_job(lambda: infer_page_records(pages, wrapper)))


@routes.post("/api/studio/export")
async def export_table(request: web.Request) -> web.Response:
    studio, body = request.app[STUDIO], await read_json(request, ExportRequest, limits.MAX_STUDIO_BYTES)
    pages = [studio.pages[page.key] for page in body.pages]
    content, media_type = await studio.run_job(lambda: export_rows(body, pages))
    return web.Response(body=content, content_type=media_type)


@routes.post("/api/studio/harvest")
async def harvest_list(request: web.Request) -> web.StreamResponse:
    body, slots = await read_json(request, _HarvestRequest, limits.MAX_WRAPPER_BYTES), request.app[STUDIO].harvest_slots
    events = iter_harvest_events(request.app[CLIENT], Wrapper.from_json(body.wrapper), normalize_url(body.url))
    if slots.locked():
        raise BusyError(f"the studio is reading {limits.MAX_STUDIO_HARVESTS} lists already; try again shortly")
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
    async with slots:
        with suppress(ConnectionResetError):  # the user has stopped it
            await response.prepare(request)
            async for event in events:
                await response.write(b"data: " + msgspec.json.encode(event) + b"\n\n")
    return response


@routes.post("/api/studio/download")
async def download_wrapper(request: web.Request) -> web.Response:
    body = await read_json(request, _WrapperRequest, limits.MAX_WRAPPER_BYTES)
    return web.Response(text=attach_examples(body.wrapper, body.examples).to_json(), content_type="application/json")


@routes.post("/api/studio/examples")
async def read_wrapper_examples(request: web.Request) -> web.Response:
    body = await read_json(request, _WrapperRequest, limits.MAX_WRAPPER_BYTES)
    return build_json_response(read_examples(body.wrapper))


@routes.get("/api/studio/saved")
async def get_saved_wrapper(request: web.Request) -> web.Response:
    for stored in await request.app[CLIENT].get_wrappers(request.query.get("host", ""), PLACE.name):
        if stored.template == request.query.get("template"):
            return web.Response(text=stored.source, content_type="application/json")
    raise web.HTTPNotFound(text="that site has no such wrapper")


@routes.post("/api/studio/save")
async def save_wrapper(request: web.Request) -> web.Response:
    save_request = await read_json(request, _SaveRequest, limits.MAX_WRAPPER_BYTES)
    client = request.app[CLIENT]
    wrapper = build_site_wrapper(attach_examples(save_request.wrapper, save_request.examples), save_request.pattern)
    if client.demo:
        raise UsageError("the demo keeps nothing; download the wrapper, or start “mia serve” without --demo")
    async with request.app[STUDIO].save_lock:
        stored_patterns = {(stored.host, stored.template) for stored in (await client.get_status()).wrappers}
        if not save_request.replace and (wrapper.host, wrapper.template) in stored_patterns:
            raise web.HTTPConflict(
                text="this pattern already has a wrapper. Change the pattern to use both, or replace the stored "
                "wrapper (the command “mia wrapper restore” brings it back)."
            )
        await client.add_wrapper(wrapper)
    return web.Response(status=204)


def _get_session_pages(request: web.Request, session: LabelSession) -> dict[str, Page]:
    return {labels.key: request.app[STUDIO].pages[labels.key] for labels in session.pages}


async def _open_page(request: web.Request, page: Page) -> web.Response:
    """The reply has the page's source, which the browser stores and sends again if the server loses the page."""
    studio = request.app[STUDIO]
    await studio.run_job(lambda: _check_page(page))
    return build_json_response({"key": studio.pages.add(page), "url": page.url, "html": page.html})


def _check_page(page: Page) -> None:
    start = page.html[:_SNIFFED_LENGTH]
    if len(_CONTROL_CHARACTER.findall(start)) > _MAX_CONTROL_CHARACTER_SHARE * len(start):
        raise UsageError("this is an image or another binary file; open a page that was saved as HTML")
    if page.is_json:
        raise UsageError("this is JSON, but no wrapper; open a wrapper file or a page that was saved as HTML")
    if not page.text:
        raise UsageError("the page has no text; if scripts build it, save it from your browser and open that file")
