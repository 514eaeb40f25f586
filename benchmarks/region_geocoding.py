"""Geocodes the addresses of an extract, respelled as pages print them, with the region made from that extract.

python benchmarks/region_geocoding.py FILE TOWN COUNTRY [--seed N] [--errors]

FILE is an .osm.pbf extract of one town, or an Overpass response in JSON.
"""

import argparse
import json
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from html import escape
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import osmium

sys.path.insert(0, str(Path(__file__).parents[1]))

import mia
from mia.config.errors import UsageError
from mia.config.settings import load_settings
from mia.extraction.geocoding import geocode_records
from mia.extraction.map_index.typed_address import resolve_typed_location
from mia.extraction.records import Place, Record
from mia.knowledge.geo import Point
from mia.knowledge.normalize import fold_text, strip_accents
from mia.search.regions.importer import add_region
from tests.search.extracts import Extract

MAX_ERROR_KM = 0.05
ABBREVIATIONS = {
    "katu": ("k.", "k"),
    "tie": ("t.",),
    "straße": ("str.", "str", "strasse", " Straße", "-Str."),
    "platz": ("pl.", " Platz"),
    "gasse": ("g.",),
    "^Pohjoinen ": ("Pohj. ", "P. "),
    "^Eteläinen ": ("Et. ", "Etel. "),
    "^Sankt": ("St.",),
    " Street": (" St", " St."),
    " Avenue": (" Ave", " Ave."),
}


class Address(NamedTuple):
    street: str
    number: str
    postcode: str
    point: Point


def read_addresses(path):
    """Read with pyosmium's objects, independently of the importer."""
    for item in osmium.FileProcessor(path).with_locations().with_filter(osmium.filter.KeyFilter("addr:housenumber")):
        if "addr:street" in item.tags and not item.is_relation():
            nodes = [item] if item.is_node() else [node for node in item.nodes if node.location.valid()]
            number = item.tags["addr:housenumber"].partition(",")[0]
            if nodes and number[:1].isdigit():
                point = Point(fmean(node.lat for node in nodes), fmean(node.lon for node in nodes))
                yield Address(item.tags["addr:street"], number, item.tags.get("addr:postcode", ""), point)


def convert_overpass_response(path, directory):
    extract = Extract()
    for element in json.loads(path.read_bytes())["elements"]:
        if "lat" in (position := element.get("center", element)):
            extract.add_node(Point(position["lat"], position["lon"]), **element.get("tags", {}))
    return extract.write_file(directory / "response.osm.pbf")


def respell_address(address, town, country, generator):
    """Return the street line, postcode and town, each with random variations."""
    street, number = address.street, address.number
    for pattern, forms in ABBREVIATIONS.items():
        if generator.random() < 0.4:
            street = re.sub(rf"{pattern}\b", generator.choice(forms), street, flags=re.IGNORECASE)
    number = re.sub(r"(?<=\d) ?(?=[A-Za-z]$)", generator.choice(["", " "]), number)
    number = number.replace("-", generator.choice(["-", "–", " - "]))
    staircase = generator.choice([" A", " B 12", ", 2. krs"] if country == "FI" else [", 2. OG", " (Rückgebäude)"])
    line = f"{street} {number}{staircase if number.isdigit() and generator.random() < 0.2 else ''}"
    line = generator.choices([str, str.upper, strip_accents, fold_text], [6, 1, 1, 1])[0](line)
    postcode = generator.choices([address.postcode, "", f"{country}-{address.postcode}"], [7, 2, 1])[0]
    return line, postcode if address.postcode else "", town.upper() if generator.random() < 0.1 else town


def geocode_fields(line, postcode, town, country):
    [record] = geocode_records([Record(Place(street=line, postcode=postcode or None, city=town, country=country))])
    return get_position(record.place)


def geocode_page(line, postcode, town, country):
    html = f"<h1>Contact</h1><address>{escape(line)}<br>{postcode} {town}</address>"
    records = geocode_records(map(Record, mia.extract(html, url=f"https://example.{country.lower()}/")))
    return get_position(records[0].place) if records else (None, "not extracted")


def geocode_text(line, postcode, town, _country):
    try:
        location = resolve_typed_location(f"{line}, {postcode} {town}")
    except UsageError:
        return None, None
    return location.point, location.precision


def get_position(place):
    return (None if place.lat is None else Point(place.lat, place.lon)), place.precision


def score_route(route, addresses, arguments):
    """A house is wrong if it is more than 50 m from every object with the address, disregarding a letter."""
    points = defaultdict(list)
    for address in addresses:
        points[address.street, re.match(r"\d+", address.number)[0]].append(address.point)
    generator, counts, start = random.Random(arguments.seed), Counter(), time.process_time()
    for address in addresses:
        fields = respell_address(address, arguments.town, arguments.country, generator)
        point, precision = route(*fields, arguments.country)
        if precision == "not extracted":
            counts[precision] += 1
            continue
        is_near = precision in ("house", "street") and point.distance_km(address.point) <= MAX_ERROR_KM
        own_points = points[address.street, re.match(r"\d+", address.number)[0]]
        is_wrong = precision == "house" and min(map(point.distance_km, own_points)) > MAX_ERROR_KM
        counts.update(total=1, near=is_near, wrong=is_wrong, house=precision == "house")
        if arguments.errors and (is_wrong or precision != "house"):
            print("   ", "wrong" if is_wrong else precision, fields, address[:3])
    milliseconds = (time.process_time() - start) / len(addresses) * 1000
    print(
        f"{route.__name__}: {counts['total']} addresses ({counts['not extracted']} more not extracted), "
        f"{counts['near'] / counts['total']:.1%} within 50 m, {counts['house'] / counts['total']:.1%} at a house, "
        f"{counts['wrong'] / counts['total']:.2%} at a wrong house, {milliseconds:.1f} ms each"
    )


def score_absent_addresses(addresses, arguments):
    """Numbers that the extract lacks must not be placed at a house."""
    numbers = defaultdict(set)
    for address in addresses:
        digits = [int(text) for text in re.findall(r"\d+", address.number)]
        numbers[address.street.rpartition(",")[2].strip().lower()].update(range(min(digits), max(digits) + 1))
    lines = [f"{street} {n}" for street, known in numbers.items() for n in range(1, max(known) + 3) if n not in known]
    precisions = Counter(geocode_fields(line, "", arguments.town, arguments.country)[1] for line in lines)
    print(f"absent numbers: {len(lines)}, positioned as {dict(precisions)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("town")
    parser.add_argument("country")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--errors", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.environ["MIA_HOME"] = directory
        path = arguments.file
        path = convert_overpass_response(path, Path(directory)) if path.suffix == ".json" else path
        add_region(str(path), "benchmark", load_settings().search)
        addresses = list(read_addresses(path))
        for route in (geocode_fields, geocode_text, geocode_page):
            score_route(route, addresses, arguments)
        score_absent_addresses(addresses, arguments)


if __name__ == "__main__":
    main()
