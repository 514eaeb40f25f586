import asyncio
from itertools import count

import pytest

from mia.search.http.single_flight import SingleFlight


@pytest.mark.parametrize(("ttl_seconds", "expected_later_result"), [(0, 1), (3600, 0)])
async def test_concurrent_callers_share_a_result_that_is_cached_for_the_ttl(ttl_seconds, expected_later_result):
    single_flight, call_indexes = SingleFlight(ttl_seconds=ttl_seconds), count()

    async def compute():
        return next(call_indexes)

    assert await asyncio.gather(*(single_flight.get_result("key", compute) for _ in range(3))) == [0, 0, 0]
    assert await single_flight.get_result("key", compute) == expected_later_result


async def test_exception_is_not_cached():
    single_flight, divisors = SingleFlight(ttl_seconds=3600), iter([0, 2])

    async def compute():
        return 1 / next(divisors)

    with pytest.raises(ZeroDivisionError):
        await single_flight.get_result("key", compute)
    assert await single_flight.get_result("key", compute) == 0.5
