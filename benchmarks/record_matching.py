"""Precision and recall of the record matcher on pairs derived from real OpenStreetMap entries.

    record_matching.py OVERPASS.json|EXTRACT.osm.pbf [--seed N] [--unnamed] [--verbose]

A positive pair is a map entry and a generated variant of it, as its own site might print it. A negative pair is a map
entry and such a variant of a real neighbour: another entry on the same street, at most two house numbers away.
"""

import argparse
import random
import re
from collections import Counter
from itertools import permutations
from pathlib import Path

import msgspec
import osmium
from msgspec.structs import replace

from mia.extraction.dedup.keys import make_place_key
from mia.extraction.dedup.matcher import MatchLevel, match_records
from mia.extraction.records import Place

MAX_NEIGHBOUR_NUMBER_GAP = 2
HOUSE_NUMBER = re.compile(r"\d+")


def read_elements(path):
    """Return the elements of an Overpass reply, or the named nodes of an extract in the same form."""
    if path.suffix == ".json":
        return msgspec.json.decode(path.read_bytes())["elements"]
    nodes = osmium.FileProcessor(path, osmium.osm.NODE).with_filter(osmium.filter.KeyFilter("name"))
    return [{"id": node.id, "lat": node.lat, "lon": node.lon, "tags": dict(node.tags)} for node in nodes]


def read_map_entries(path):
    """Yield the named entries that have an address. Each gets a site of its own on a reserved domain."""
    for element in read_elements(path):
        tags, position = element.get("tags", {}), element.get("center", element)
        if {"name", "addr:street"} <= tags.keys() and HOUSE_NUMBER.match(tags.get("addr:housenumber", "")):
            yield Place(
                name=tags["name"],
                street=f"{tags['addr:street']} {tags['addr:housenumber']}",
                postcode=tags.get("addr:postcode"),
                city=tags.get("addr:city"),
                phone=tags.get("phone") or tags.get("contact:phone"),
                website=f"https://site{element['id']}.example/",
                lat=position.get("lat"),
                lon=position.get("lon"),
                method="osm",
            )


def abbreviate_street(place):
    street = re.sub(r"^(\w\w)\w{3,}(?=-\w+-)", r"\1.", place.street.replace("Sankt", "St."))
    return replace(place, street=street.replace("traße", "tr.").replace("latz", "l.").replace("katu", "k."))


def transliterate_street(place):
    return replace(place, street=place.street.upper().replace("Ä", "AE").replace("Ö", "OE").replace("Ü", "UE"))


def extend_number_to_range(place):
    return replace(place, street=re.sub(r"(?<= )\d+$", lambda match: f"{match[0]}-{int(match[0]) + 2}", place.street))


def toggle_number_letter(place):
    return replace(place, street=f"{place.street}a" if place.street[-1].isdigit() else place.street[:-1])


def use_owner_name_and_other_phone(place):
    return replace(place, name="Betriebsgesellschaft mbH", phone="089 0000000")


def add_legal_form(place):
    return replace(place, name=f"{place.name} GmbH & Co. KG")


def remove_name(place):
    return replace(place, name=None)


VARIATIONS = [
    abbreviate_street,
    transliterate_street,
    extend_number_to_range,
    toggle_number_letter,
    use_owner_name_and_other_phone,
    add_legal_form,
]


def are_neighbours(first, second):
    first_street, second_street = (make_place_key(place).street for place in (first, second))
    gap = abs(first_street.numbers[0] - second_street.numbers[0])
    return first_street.words == second_street.words and gap <= MAX_NEIGHBOUR_NUMBER_GAP and first.name != second.name


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("map_data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unnamed", action="store_true", help="also generate variants that have no name")
    parser.add_argument("--verbose", action="store_true", help="print each wrong decision")
    arguments = parser.parse_args()
    rng, entries = random.Random(arguments.seed), list(read_map_entries(arguments.map_data))
    pairs = [(entry, entry) for entry in entries] + [pair for pair in permutations(entries, 2) if are_neighbours(*pair)]
    variations = [*VARIATIONS, remove_name] if arguments.unnamed else VARIATIONS
    counts, errors = Counter(), Counter()
    for entry, source in pairs:
        variation = rng.choice(variations)
        variant = variation(replace(source, method="pattern", url=f"{source.website}kontakt", precision="postcode"))
        is_match = match_records(make_place_key(entry), make_place_key(variant)) >= MatchLevel.LIKELY
        counts[entry is source, is_match] += 1
        if is_match != (entry is source):
            errors[variation.__name__] += 1
            if arguments.verbose:
                print(*((place.name, place.street, place.phone) for place in (entry, variant)), is_match)
    true_positives = counts[True, True]
    print(f"{len(entries)} positive and {len(pairs) - len(entries)} negative pairs; errors: {dict(errors)}")
    print(f"precision {true_positives / (true_positives + counts[False, True]):.3f}")
    print(f"recall {true_positives / len(entries):.3f}")


if __name__ == "__main__":
    main()
