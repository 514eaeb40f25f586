"""Write throughput of the store, and the latency of `/api/places`:

python benchmarks/store_speed.py [--places 1000000] [--keep DIRECTORY]

The places are invented and lie around Germany's real towns, in proportion to their inhabitants; a third have
opening hours. With --keep the store is built once and used again.
"""

import argparse
import random
import statistics
import tempfile
import time
from itertools import accumulate, chain
from pathlib import Path

from interfaces import interfaces

from mia.extraction.records import Place, Record
from mia.knowledge.gazetteer.index import select_towns_near
from mia.knowledge.geo import Point
from mia.store import PageSnapshot, Store

TRADES = {"Restaurant": 15, "Friseur": 6, "Bäckerei": 5, "Apotheke": 2, "Museum": 0.3, "Schlüsseldienst": 0.02}
OTHER_TRADES = ("Handel", "Beratung", "Technik", "Bau", "Service", "Mode", "Immobilien", "Versicherung")
TOPICS = ("anything", "restaurant", "pharmacy", "museum", "locksmith", "unicorn stable")
SYLLABLES = [first + second for first in "bdfghklmnprstw" for second in ("a", "e", "i", "o", "u", "al", "en", "or")]
RADII_KM = (1, 5, 50, 500)
PAGE_SIZE, PAGES_PER_TRANSACTION = 50, 100


class PlaceGenerator:
    def __init__(self, seed=1):
        self.random = random.Random(seed)
        self.towns = sorted(town for town in select_towns_near(Point(51, 10), 500) if town.country == "DE")
        self.cumulative_population = list(accumulate(town.population for town in self.towns))
        self.trades = [*TRADES, *OTHER_TRADES]
        self.cumulative_trade_weights = list(accumulate([*TRADES.values(), *[9] * len(OTHER_TRADES)]))

    def generate_location(self):
        town = self.random.choices(self.towns, cum_weights=self.cumulative_population)[0]
        spread = max(town.radius_km, 0.5) / 2 / 111
        return town, Point(self.random.gauss(town.lat, spread), self.random.gauss(town.lon, spread * 1.6))

    def generate_word(self):
        return "".join(self.random.choices(SYLLABLES, k=3)).title()

    def generate_record(self, number):
        town, point = self.generate_location()
        trade = self.random.choices(self.trades, cum_weights=self.cumulative_trade_weights)[0]
        is_exact = number % 4 > 0  # the others share the middle of their postcode
        place = Place(
            name=f"{self.generate_word()} {trade}",
            street=f"{self.generate_word()}straße {number % 90 + 1}",
            city=town.name,
            country="DE",
            phone=f"030 {number:07d}",
            opening_hours=None if number % 3 else f"Mo-Fr 0{7 + number % 2}:00-{17 + number % 4}:00; Sa 09:00-13:00",
            lat=round(point.lat, 6 if is_exact else 2),
            lon=round(point.lon, 6 if is_exact else 2),
            precision="house" if is_exact else "postcode",
        )
        return Record(place, context=f"{trade} seit {1950 + number % 70}")

    def generate_page(self, first):
        records = [self.generate_record(number) for number in range(first, first + PAGE_SIZE)]
        return PageSnapshot(f"https://site{first}.example.org/", "benchmark", records)


def fill_store(store, generator, place_count):
    starts, seconds = range(0, place_count, PAGE_SIZE), 0.0
    for batch in range(0, len(starts), PAGES_PER_TRANSACTION):
        pages = [generator.generate_page(first) for first in starts[batch : batch + PAGES_PER_TRANSACTION]]
        start_time = time.process_time()
        store.save_pages(pages, time.time())
        seconds += time.process_time() - start_time
    print(f"saved {place_count / seconds:,.0f} places a second of CPU time")


def measure_latencies(client, generator, topic, radius_km, query_count):
    """Yield latencies of `/api/places` in ms. Of five query positions, four follow the population; one is uniform."""
    for number in range(query_count):
        uniform_point = Point(generator.random.uniform(48, 54), generator.random.uniform(7, 14))
        point = generator.generate_location()[1] if number % 5 else uniform_point
        start_time = time.perf_counter()
        client.http("/api/places", q=topic, lat=point.lat, lon=point.lon, radius_km=radius_km, search="false")
        yield 1000 * (time.perf_counter() - start_time)


def measure_queries(client, generator, query_count):
    def format_p95(times):
        return f"{statistics.quantiles(times, n=20)[-1]:5.1f}"

    print(f"{'p95 in ms':15}", *(f"{km:3} km" for km in RADII_KM))
    all_latencies = []
    for topic in TOPICS:
        times = [list(measure_latencies(client, generator, topic, km, query_count)) for km in RADII_KM]
        print(f"{topic:15}", *(f"{format_p95(latencies)} " for latencies in times))
        all_latencies += chain(*times)
    print(f"all queries: median {statistics.median(all_latencies):.1f} ms, p95 {format_p95(all_latencies)} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=60)
    parser.add_argument("--keep", type=Path)
    arguments, generator = parser.parse_args(), PlaceGenerator()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = arguments.keep or Path(temporary_directory)
        with Store(directory / "store.sqlite") as store:
            if not store.count_records():
                fill_store(store, generator, arguments.places)
            print(f"{store.count_records():,} places")
        with interfaces(home=directory) as client:
            measure_queries(client, PlaceGenerator(seed=2), arguments.queries)


if __name__ == "__main__":
    main()
