"""Many users with subscriptions, moving through the demo's Koblenz: python benchmarks/load.py [--seconds 600]

Each user holds an event stream and sends a position every five seconds, at a cyclist's speed. A store answer is the
time from sending a position to the update that is ranked from it. At the end, streams are opened until one is refused.
"""

import argparse
import asyncio
import json
import math
import random
import statistics
import time
from contextlib import AsyncExitStack

import aiohttp
from serving import start_mia_server

TOPICS = ("pharmacy", "bakery", "cafe", "doctor", "anything")
MOVE_INTERVAL_S, DEGREES_PER_MOVE, CIRCUIT_DEGREES = 5, 25 / 111_000, 0.012


async def simulate_user(session, seed, deadline, latencies, errors):
    rng = random.Random(seed)
    angle, topic = rng.uniform(0, math.tau), rng.choice(TOPICS)

    def build_query():
        lat, lon = 50.355 + CIRCUIT_DEGREES * math.sin(angle), 7.59 + 1.6 * CIRCUIT_DEGREES * math.cos(angle)
        return {"q": topic, "lat": lat, "lon": lon}

    await asyncio.sleep(rng.uniform(0, 2 * MOVE_INTERVAL_S))
    async with session.get("/api/events", params=build_query() | {"follow": "true"}) as stream:
        while time.monotonic() < deadline:
            await asyncio.sleep(MOVE_INTERVAL_S)
            angle += DEGREES_PER_MOVE / CIRCUIT_DEGREES
            start = time.perf_counter()
            (await session.put(stream.headers["Location"], json=build_query())).release()
            async for line in stream.content:
                event = json.loads(line[5:]) if line.startswith(b"data:") else {}
                if "error" in event:
                    errors.append(event)
                errors += event.get("failures", [])
                if "area" in event and event["area"]["centre"]["point"]["lat"] == build_query()["lat"]:
                    break
            latencies.append(time.perf_counter() - start)


async def measure_overload(session):
    query = {"q": "pharmacy", "near": "Koblenz", "search": "false"}
    async with AsyncExitStack() as streams:
        for open_count in range(5000):
            start = time.perf_counter()
            request = session.get("/api/events", params=query | {"follow": "true"}, raise_for_status=False)
            if (status := (await streams.enter_async_context(request)).status) != 200:
                print(f"stream {open_count + 1}: {status} after {1000 * (time.perf_counter() - start):.0f} ms")
                break
    await asyncio.sleep(1)
    async with session.get("/api/places", params=query) as response:
        print(f"a second after closing them: {response.status}, {len((await response.json())['places'])} places")


async def main(server, users, seconds):
    latencies, errors, memory, deadline = [], [], [], time.monotonic() + seconds
    options = {"connector": aiohttp.TCPConnector(limit=0), "timeout": aiohttp.ClientTimeout(sock_read=60)}
    async with aiohttp.ClientSession(server.url, raise_for_status=True, read_bufsize=2**20, **options) as session:
        user_tasks = asyncio.gather(
            *(simulate_user(session, seed, deadline, latencies, errors) for seed in range(users)),
            return_exceptions=True,
        )
        while not (await asyncio.wait([user_tasks], timeout=seconds / 10))[0]:
            memory.append(round(server.megabytes()))
        errors += filter(None, user_tasks.result())
        percentiles = statistics.quantiles(latencies, n=100)
        median_ms, p95_ms, p99_ms = (1000 * percentiles[index] for index in (49, 94, 98))
        print(f"{users} users, {seconds} s, {len(latencies):,} moves, {len(errors)} errors", *errors[:3])
        print(f"store answers: median {median_ms:.0f} ms, p95 {p95_ms:.0f} ms, p99 {p99_ms:.0f} ms")
        print("memory in MB, at each tenth of the run:", *memory)
        await measure_overload(session)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()
    with start_mia_server("--demo") as server:
        asyncio.run(main(server, arguments.users, arguments.seconds))
