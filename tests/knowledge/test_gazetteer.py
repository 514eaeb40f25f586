import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.config.errors import UsageError
from mia.frontends.io.postcode_reader import read_postcodes
from mia.knowledge.gazetteer import (
    find_time_zone,
    find_town_countries,
    geocode_address,
    index,
    is_town,
    resolve_location,
    reverse_geocode,
    reverse_geocoder,
)
from mia.knowledge.gazetteer.postcode_import import add_postcodes
from mia.knowledge.geo import Point

KOBLENZ, COLOGNE, CHICAGO = Point(50.36, 7.59), Point(50.94, 6.95), Point(41.87, -87.64)
SWISS_ROW = "CH\t5322\tKoblenz\tKanton Aargau\tAG\tBezirk Zurzach\t1911\tKoblenz\t4310\t47.61\t8.24\t4\n"
QUERIES_BY_POINT = {
    COLOGNE: ["Köln", "Cologne", "koeln", "KOLN, Deutschland"],
    KOBLENZ: ["56068", "56068 Koblenz", "Löhrstraße 12 Koblenz", "50.36,7.59", "50,36 7,59", "geo:50.36,7.59;u=9"],
    CHICAGO: ["Chicago IL", "12345 Main St, Chicago, IL 60606-1234", "41°52'N 87°38'W"],
    Point(39.8, -89.64): ["Springfield, IL", "springfield illinois"],
    Point(47.61, 8.24): ["Koblenz, CH", "5322 Koblenz"],
}


@pytest.mark.parametrize(
    ("text", "point"), [(text, point) for point, texts in QUERIES_BY_POINT.items() for text in texts]
)
def test_resolve_location_accepts_common_formats(text, point):
    assert resolve_location(text).point.distance_km(point) < 4


@pytest.mark.parametrize("text", ["Springfield", "Neustadt", "Frankfurt", "56068"])
def test_alternative_labels_resolve_to_distinct_points(text):
    location = resolve_location(text)
    assert (
        len({resolve_location(label).point for label in (location.label, *location.others)})
        == len(location.others) + 1
        > 1
    )


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("Koblnz", "Koblenz"),
        ("Chicago, TX", "Chicago, IL"),
        ("Texas", "name a town"),
        ("95,7", "latitude"),
        ("", "where"),
    ],
)
def test_unknown_location_error_has_hint(text, hint):
    with pytest.raises(UsageError, match=hint):
        resolve_location(text)


@given(st.text("ab ,.-()/°'1205NWü", max_size=20))
def test_resolve_location_returns_valid_point_or_raises_usage_error(text):
    with suppress(UsageError):
        assert abs(resolve_location(text).point.lat) <= 90


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        (("56068", "Koblenz", None, None), ("postcode", "DE")),
        (("56077", "Koblenz-Ehrenbreitstein", None, "DE"), ("postcode", "DE")),
        (("60601", None, "IL", None), ("postcode", "US")),
        (("5322", "Koblenz", None, None), ("town", "CH")),
        (("75001", "Paris", None, "FR"), ("town", "FR")),
        ((None, "Springfield", "Illinois", None), ("town", "US")),
        ((None, "Springfield", None, "US"), None),
        (("10115", "Koblenz", None, "DE"), None),
        (("56068", None, None, None), None),
    ],
)
def test_geocode_address_returns_none_if_ambiguous(address, expected):
    location = geocode_address(*address)
    assert (location and (location.precision, location.country)) == expected


def test_reverse_geocoding_time_zones_and_town_lookup():
    assert (reverse_geocode(CHICAGO).town, reverse_geocode(CHICAGO).point, find_time_zone(CHICAGO)) == (
        "Chicago",
        CHICAGO,
        "America/Chicago",
    )
    assert find_time_zone(Point(-45, -120)) == "Etc/GMT+8"
    assert find_town_countries("Koblenz") == ("DE", "CH")
    assert is_town("München", "DE")
    assert not is_town("München", "US")


def test_imported_postcodes_persist_after_failed_import(run_mia, tmp_path):
    with zipfile.ZipFile(tmp_path / "CH.zip", "w") as archive:
        archive.writestr("CH.txt", SWISS_ROW)
    (tmp_path / "bad.txt").write_text(SWISS_ROW.replace("CH", "CH.") + SWISS_ROW)
    assert "CH: 1" in run_mia("postcodes", "add", tmp_path / "CH.zip").stdout
    assert "line 1" in run_mia("postcodes", "add", tmp_path / "bad.txt").stderr
    assert "added" in run_mia("postcodes", "list").stdout
    assert geocode_address("CH-5322", "Koblenz").precision == resolve_location("5322").precision == "postcode"


def test_import_removes_thousands_separator_from_postcode(tmp_path):
    (tmp_path / "CH.txt").write_text(SWISS_ROW.replace("5322", "5,322"))
    add_postcodes(read_postcodes(tmp_path / "CH.txt"))
    assert resolve_location("5322").town == "Koblenz"


def test_import_rejects_corrupt_archive(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "CH.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("CH.txt", SWISS_ROW * 50)
    path.write_bytes(path.read_bytes()[:36] + b"\xff" * 8 + path.read_bytes()[44:])
    with pytest.raises(UsageError, match="is damaged"):
        add_postcodes(read_postcodes(path))


@given(st.floats(49, 52), st.floats(5, 9))
def test_find_town_at_equals_exhaustive_search(lat, lon):
    point = Point(lat, lon)
    town = reverse_geocoder.find_town_at(point)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reverse_geocoder, "_find_candidate_towns", lambda *_: index.select_towns_near(point, 30))
        assert reverse_geocoder.find_town_at(point) == town


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_import_decodes_archive_members(tmp_path, encoding):
    with zipfile.ZipFile(tmp_path / "CH.zip", "w") as archive:
        archive.writestr("CH.txt", SWISS_ROW.replace("Koblenz", "Döttingen").encode(encoding))
    assert add_postcodes(read_postcodes(tmp_path / "CH.zip")) == {"CH": 1}
    assert resolve_location("5322").town == "Döttingen"


@pytest.mark.parametrize(
    ("country", "code", "expected_code"),
    [("FR", "1000", "01000"), ("US", "501", "00501"), ("DE", "1,067", "01067"), ("CH", "1000", "1000")],
)
def test_import_restores_leading_zeros_and_accepts_unicode_minus(tmp_path, country, code, expected_code):
    row = SWISS_ROW.replace("CH\t5322", f"{country}\t{code}").replace("8.24", "−8,24")
    (tmp_path / "postcodes.txt").write_text(row, encoding="utf-8")
    add_postcodes(read_postcodes(tmp_path / "postcodes.txt"))
    assert [(postcode.code, postcode.lon) for postcode in index.select_user_postcodes()] == [(expected_code, -8.24)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("47.61", "n/a", "latitude 'n/a'"),
        ("47.61", "NaN", "latitude 'NaN'"),
        ("8.24", "181", "longitude '181'"),
        ("CH", "CH.", "country code 'CH.'"),
        ("5322", "", "postcode is empty"),
        ("\t8.24\t4", "", "11 columns, got 10"),
    ],
)
def test_import_error_names_line_field_and_value(tmp_path, old, new, cause):
    (tmp_path / "CH.txt").write_text(SWISS_ROW + SWISS_ROW.replace(old, new))
    with pytest.raises(UsageError, match=f"line 2: .*{cause}"):
        add_postcodes(read_postcodes(tmp_path / "CH.txt"))


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", "|"])
def test_import_detects_delimiter_below_title(tmp_path, delimiter):
    (tmp_path / "CH.csv").write_text("Postcodes, by town; 2026\n" + SWISS_ROW.replace("\t", delimiter) * 3)
    assert {postcode.town for postcode in read_postcodes(tmp_path / "CH.csv")} == {"Koblenz"}
