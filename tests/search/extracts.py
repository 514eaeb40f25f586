"""Generates OpenStreetMap extracts for tests and benchmarks."""

import re
from itertools import count

import osmium

from mia.config.settings import load_settings
from mia.knowledge.geo import Point
from mia.search.regions.importer import add_region

KOBLENZ = Point(50.357, 7.594)
DATA_TIMESTAMP = "2026-03-01T00:00:00Z"


def move_point(point, north_m=0.0, east_m=0.0):
    """Exact enough at 50° of latitude."""
    return Point(round(point.lat + north_m / 111_200, 7), round(point.lon + east_m / 71_000, 7))


def format_tags(tags):
    def escape(text):
        return re.sub(r"[^\w:]", lambda match: f"%{ord(match[0]):x}%", text)

    return "T" + ",".join(f"{escape(key)}={escape(value)}" for key, value in tags.items())


def write_pbf(path, opl_sources, header=None):
    """Convert `opl_sources`, each a path or a buffer of OPL lines, to one file."""
    with osmium.SimpleWriter(osmium.io.File(path, "pbf,add_metadata=false"), header=header, overwrite=True) as writer:
        for source in opl_sources:
            osmium.apply(osmium.io.FileBuffer(source, "opl") if isinstance(source, bytes) else source, writer)
    return path


class Extract:
    """Each method returns the new object's reference, such as "n1". In keywords, `__` stands for a colon."""

    def __init__(self):
        self._ids = count(1)
        self._lines = {"n": [], "w": [], "r": []}

    def add_node(self, point, **tags):
        return self._add_object("n", tags, f"x{point.lon:.7f} y{point.lat:.7f}")

    def add_way(self, points, **tags):
        """A point that is None is a node outside the extract."""
        nodes = [self.add_node(point) if point else f"n{next(self._ids)}" for point in points]
        return self._add_object("w", tags, f"N{','.join(nodes)}")

    def add_building(self, centre, **tags):
        corners = [move_point(centre, north, east) for north, east in ((-8, -8), (-8, 8), (8, 8), (8, -8))]
        return self.add_way(corners, building="yes", **tags)

    def add_relation(self, members, **tags):
        return self._add_object("r", tags, f"M{','.join(members)}")

    def add_house(self, point, street, number, postcode="", city=""):
        tags = {"addr:street": street, "addr:housenumber": number, "addr:postcode": postcode, "addr:city": city}
        return self.add_node(point, **{key: value for key, value in tags.items() if value})

    def write_file(self, path, timestamp=DATA_TIMESTAMP):
        header = osmium.io.Header()
        header.set("osmosis_replication_timestamp", timestamp)
        return write_pbf(path, ["".join(line for lines in self._lines.values() for line in lines).encode()], header)

    def import_region(self, directory, name="test", timestamp=DATA_TIMESTAMP):
        return add_region(str(self.write_file(directory / f"{name}.osm.pbf", timestamp)), name, load_settings().search)

    def _add_object(self, object_type, tags, geometry):
        reference = f"{object_type}{next(self._ids)}"
        tag_field = format_tags({key.replace("__", ":"): value for key, value in tags.items()})
        self._lines[object_type].append(f"{reference} {tag_field} {geometry}\n")
        return reference
