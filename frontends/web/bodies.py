"""Parsing of request bodies, and construction of JSON and download responses."""

import re
from typing import Any

import msgspec
from aiohttp import web

from ...config import limits
from ...config.errors import UsageError


def build_json_response(value: Any, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def build_download_response(text: str, media_type: str, filename: str) -> web.Response:
    disposition = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return web.Response(text=text, content_type=media_type, headers=disposition)


async def read_body(request: web.Request, max_bytes: int = limits.MAX_REQUEST_BYTES) -> bytes:
    size_error = web.HTTPRequestEntityTooLarge(
        max_bytes, 0, text=f"the limit for this request is {max_bytes // limits.MB} MB"
    )
    if (request.content_length or 0) > max_bytes:
        raise size_error
    body = bytearray()
    try:
        async for chunk in request.content.iter_any():
            body += chunk
            if len(body) > max_bytes:
                raise size_error
    except web.RequestPayloadError as error:
        raise UsageError("bad request body: it is cut short, or not encoded as its headers say") from error
    return bytes(body)


async def read_json[T](request: web.Request, body_type: type[T], max_bytes: int = limits.MAX_REQUEST_BYTES) -> T:
    try:
        return msgspec.json.decode(await read_body(request, max_bytes), type=body_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"bad request body: {format_validation_error(error)}") from error


def format_validation_error(error: Exception) -> str:
    """Return msgspec's message with the field name first, and without Python type names."""
    message, _, field = str(error).partition(" - at `$")
    message = re.sub(r", got `\w+`| \| null", "", message).replace("Object missing required field", "missing")
    for name, description in (
        ("float", "a number"),
        ("int", "a whole number"),
        ("bool", "true or false"),
        ("str", "text"),
    ):
        message = message.replace(f"`{name}`", description)
    message = message[:1].lower() + message[1:] if message[1:2].islower() else message
    return f"{field.strip('.`')}: {message}" if field else message
