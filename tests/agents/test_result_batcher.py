import asyncio

import pytest

from mia.agents.crawl.result_batcher import ResultBatcher
from mia.config.errors import MiaError


async def test_all_pages_are_saved_in_order():
    batches = []

    async def save_pages(pages):
        batches.append(pages)

    batcher = ResultBatcher(save_pages, min_batch_size=4)
    async with batcher.run_sender():
        for page in "abcdef":
            await batcher.add_page(page)
            await asyncio.sleep(0)
    assert batches == [tuple("abcd"), tuple("ef")]


async def test_failed_save_cancels_blocked_producer():
    async def save_pages(pages):
        raise MiaError("the disk is full")

    batcher = ResultBatcher(save_pages)
    with pytest.raises(MiaError, match="the disk is full"):
        async with batcher.run_sender():
            while True:
                await batcher.add_page("page")
