"""Downloads an extract to a file."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

import aiohttp

from ...config import limits
from ...config.errors import MiaError, UsageError
from ...config.settings import SearchSettings
from ..http.client import HttpClient, HttpResponse
from ..http.cookies import SiteCookies
from ..http.errors import FetchError, describe_error
from ..http.fetcher import follow_redirects
from ..urls import get_origin


async def download_extract(
    url: str, path: Path, settings: SearchSettings, report_progress: Callable[[int, int], None]
) -> None:
    """Write the body of the canonical `url` to `path`. `report_progress` gets the bytes written and the total, or 0.

    The user named the file, so robots.txt does not apply. Only the origin of `url` may be private.
    """

    async def download_response(target_url: str, _cookie: str) -> HttpResponse:
        is_named_origin = get_origin(target_url) == get_origin(url)
        async with (
            asyncio.timeout(limits.DOWNLOAD_STALL_SECONDS) as stall_timeout,
            client.open_stream(target_url, {"Accept-Encoding": "identity"}, is_named_origin) as response,
        ):
            if response.status == 200:
                await _write_body(response, path, stall_timeout, report_progress)
            return HttpResponse(response.status, {"location": response.headers.get("Location", "")})

    try:
        async with aclosing(HttpClient(settings)) as client:
            _, response = await follow_redirects(url, download_response, SiteCookies())
        if response.status != 200:
            raise FetchError(f"HTTP {response.status}")
    except (FetchError, TimeoutError) as error:
        reason = error.reason if isinstance(error, FetchError) else "timed out"
        raise MiaError(f"{url} was not downloaded: {describe_error(reason)}") from error


async def _write_body(
    response: aiohttp.ClientResponse,
    path: Path,
    stall_timeout: asyncio.Timeout,
    report_progress: Callable[[int, int], None],
) -> None:
    if response.content_type == "text/html":
        raise UsageError(f"{response.url} is a web page; give the URL of an .osm.pbf file")
    total_bytes = response.content_length or 0
    with path.open("wb", buffering=0) as file:
        async for chunk in response.content.iter_any():
            if max(total_bytes, file.tell() + len(chunk)) > limits.MAX_EXTRACT_BYTES:
                raise UsageError(
                    f"the extract is larger than the limit of {limits.MAX_EXTRACT_BYTES // limits.MB:,} MB"
                )
            try:
                file.write(chunk)
            except OSError as error:  # the client would report it as a network error
                raise MiaError(f"cannot write {path}: {error.strerror}") from error
            stall_timeout.reschedule(asyncio.get_running_loop().time() + limits.DOWNLOAD_STALL_SECONDS)
            report_progress(file.tell(), total_bytes)
