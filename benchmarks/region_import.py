"""Compares the import of an extract with a bare pyosmium pass over it, in CPU time, and measures its peak memory.

python benchmarks/region_import.py FILE.osm.pbf [--repeat N]
python benchmarks/region_import.py --addresses 5000000

In a generated extract, half of the addresses are nodes and half are buildings with four nodes. A street has 50 houses,
and one house in 25 has a shop. Each measurement runs in its own process and excludes the start of Python.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import osmium

sys.path.insert(0, str(Path(__file__).parents[1]))

from mia.config.settings import load_settings
from mia.extraction.map_index.catalog import load_regions
from mia.extraction.map_index.house_geocoder import geocode_street_line
from mia.extraction.map_index.locality import Locality
from mia.extraction.map_index.street_names import parse_street_name
from mia.knowledge.gazetteer import reverse_geocode
from mia.knowledge.geo import Area, Point
from mia.knowledge.topics import find_topic
from mia.search.regions.importer import add_region
from mia.search.regions.place_search import search_regions
from tests.search.extracts import write_pbf

HOUSES_PER_STREET = 50
STREETS_PER_TOWN = 200
SYLLABLES = ("lin", "den", "ber", "gar", "ten", "wal", "mar", "kir", "hof", "bach", "stein", "ros", "eich", "tal")
SHOP_TAGS = ("amenity=pharmacy", "shop=bakery", "amenity=restaurant,cuisine=thai", *["amenity=restaurant"] * 7)


def make_street_name(street_index):
    """Each name occurs in several towns."""
    syllables = (SYLLABLES[street_index // len(SYLLABLES) ** power % len(SYLLABLES)] for power in range(4))
    return f"{''.join(syllables).title()}straße"


def write_street(street_index, nodes, ways):
    """Streets are 100 m apart and 500 m long, in columns of 1,000."""
    lat, west = 49.5 + street_index % 1000 * 0.0009, 7 + street_index // 1000 * 0.008
    town, name, node_id = street_index // STREETS_PER_TOWN, make_street_name(street_index), street_index * 200
    way_id = street_index * HOUSES_PER_STREET + 1
    nodes.write(f"n{node_id + 1} x{west:.7f} y{lat:.7f}\nn{node_id + 2} x{west + 0.007:.7f} y{lat:.7f}\n")
    ways.write(f"w{way_id} Thighway=residential,name={name} Nn{node_id + 1},n{node_id + 2}\n")
    node_id += 3
    for number in range(1, HOUSES_PER_STREET + 1):
        lon = west + number * 0.00014
        tags = f"addr:street={name},addr:housenumber={number},addr:postcode={10000 + town},addr:city=Town%20%{town}"
        if number % 25 == 0:
            tags += f",{SHOP_TAGS[(street_index + number) % len(SHOP_TAGS)]},name=Shop%20%{node_id},wheelchair=yes"
        if number % 2:
            nodes.write(f"n{node_id} T{tags} x{lon:.7f} y{lat + 0.0002:.7f}\n")
            node_id += 1
        else:
            corners = (
                (lon, lat - 0.0003),
                (lon + 0.0001, lat - 0.0003),
                (lon + 0.0001, lat - 0.0002),
                (lon, lat - 0.0002),
            )
            nodes.writelines(f"n{node_id + index} x{x:.7f} y{y:.7f}\n" for index, (x, y) in enumerate(corners))
            references = ",".join(f"n{node_id + index}" for index in (0, 1, 2, 3, 0))
            ways.write(f"w{way_id + number // 2} Tbuilding=yes,{tags} N{references}\n")
            node_id += 4


def generate_extract(directory, address_count):
    paths = [directory / "nodes.opl", directory / "ways.opl"]
    with paths[0].open("w", encoding="utf-8") as nodes, paths[1].open("w", encoding="utf-8") as ways:
        for street_index in range(address_count // HOUSES_PER_STREET):
            write_street(street_index, nodes, ways)
    return write_pbf(directory / "generated.osm.pbf", paths)


def read_all_objects(path):
    for _ in osmium.FileProcessor(path):
        pass


def import_extract(path):
    add_region(str(path), "benchmark", load_settings().search)


def measure_function(function, path):
    """Return the CPU seconds of all threads, and the process's peak resident memory in MB."""
    parse_street_name("Main Street")  # loads a word list
    start = time.process_time()
    function(path)
    peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak_memory / (1024**2 if sys.platform == "darwin" else 1024)


def run_in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def measure_lookups(directory):
    regions, centre = load_regions()[0], reverse_geocode(Point(49.95, 7.004))
    for text, radius_km in (("pharmacy", 5), ("thai restaurant", 10), ("anything", 5), ("zither", 50)):
        topic, start = find_topic(text, directory), time.process_time()
        match_count = len(search_regions(regions, topic, Area(centre, radius_km)).elements)
        print(f"{text} within {radius_km} km: {match_count} places in {(time.process_time() - start) * 1000:.0f} ms")
    start = time.process_time()
    matches = [geocode_street_line(f"{make_street_name(index)} 7", Locality("10000"), regions) for index in range(200)]
    print(f"{sum(map(bool, matches))} of 200 addresses geocoded, {(time.process_time() - start) * 5:.1f} ms each")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--addresses", type=int, default=100_000)
    parser.add_argument("--repeat", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.environ["MIA_HOME"] = directory
        path = arguments.file or run_in_new_process(generate_extract, Path(directory), arguments.addresses)
        (bare_seconds, _), (import_seconds, peak_mb) = (
            min(run_in_new_process(measure_function, function, path) for _ in range(arguments.repeat))
            for function in (read_all_objects, import_extract)
        )
        [region] = load_regions()[0]
        counts = f"{region.info.address_count:,} addresses, {region.info.place_count:,} places"
        ratio = import_seconds / bare_seconds
        print(f"{path.stat().st_size / 1024**2:.1f} MB: {counts}")
        print(f"bare pass {bare_seconds:.3f} s, import {import_seconds:.3f} s: {ratio:.2f} times")
        print(f"peak memory {peak_mb:.0f} MB, index {region.path.stat().st_size / 1024**2:.1f} MB")
        if not arguments.file:
            measure_lookups(Path(directory))


if __name__ == "__main__":
    main()
