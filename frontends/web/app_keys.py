"""Keys of the application state that several handler modules share."""

import asyncio

from aiohttp import web

from ...agents.client import Client

CLIENT = web.AppKey("client", Client)
TOPICS_LOCK = web.AppKey("topics_lock", asyncio.Lock)
