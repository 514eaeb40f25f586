from datetime import UTC, datetime

import pytest

from mia.extraction.hours.finder import find_hours
from mia.extraction.hours.status import OpeningStatus, opening_status
from mia.extraction.records import Place

SHOP = "Mo-Fr 08:00-18:00; Sa 09:00-13:00"


def get_status_in_koblenz(hours, time, country="DE"):
    place = Place(opening_hours=hours, lat=50.36, lon=7.59, country=country)
    return opening_status(place, datetime.fromisoformat(f"{time}+01:00"))


@pytest.mark.parametrize(
    ("hours", "time", "is_open", "label"),
    [
        (SHOP, "2026-01-07T17:59", True, "open until 18:00"),
        (SHOP, "2026-01-07T07:00", False, "opens 08:00"),
        (SHOP, "2026-01-10T13:00", False, "opens Mon 08:00"),
        ("24/7", "2026-01-01T03:00", True, "open 24 hours"),
        ("Mo-Fr 00:00-24:00", "2026-01-07T12:00", True, "open until Sat 00:00"),
        ("We 17:00+", "2026-01-07T20:00", True, "open"),
        ("Mar-Oct 10:00-18:00", "2026-01-07T12:00", False, "opens 2026-03-01 10:00"),
        ("off", "2026-01-07T12:00", False, "closed"),
        (f"{SHOP}; PH off", "2026-01-01T12:00", False, "opens Fri 08:00"),
        (SHOP, "2026-01-01T12:00", None, "public holiday, hours may differ"),
        (SHOP, "2025-12-31T19:00", False, "opens Thu 08:00 (public holiday, hours may differ)"),
        ('We 10:00-14:00 open "ring twice"', "2026-01-07T12:00", True, "open until 14:00"),
        ('We 10:00-14:00 "if sunny"', "2026-01-07T12:00", None, 'We 10:00-14:00 "if sunny"'),
        ('Mo 09:00-12:00; We unknown "by appointment"', "2026-01-06T12:00", False, "opens Mon 09:00"),
        ('"10:00-18:00"', "2026-01-07T12:00", None, "10:00-18:00"),
        ("Summer 9-5", "2026-01-07T12:00", None, "Summer 9-5"),
        (None, "2026-01-07T12:00", None, ""),
    ],
)
def test_opening_status_has_expected_label(hours, time, is_open, label):
    status = get_status_in_koblenz(hours, time)
    assert (status.open, status.label) == (is_open, label)


def test_each_place_has_its_own_time_zone():
    now = datetime(2026, 1, 7, 20, tzinfo=UTC)
    chicago = opening_status(Place(opening_hours=SHOP, lat=41.88, lon=-87.63, country="US"), now)
    koblenz = opening_status(Place(opening_hours=SHOP, lat=50.36, lon=7.59), now)
    assert (chicago.open, chicago.until) == (True, datetime(2026, 1, 8, 0, tzinfo=UTC))
    assert (koblenz.open, koblenz.opens) == (False, datetime(2026, 1, 8, 7, tzinfo=UTC))


def test_status_is_unknown_without_position():
    assert opening_status(Place(opening_hours=SHOP), datetime.now(UTC)) == OpeningStatus(None, SHOP)


@pytest.mark.parametrize("country", [None, "XX"])
def test_holidays_use_position_if_country_is_unknown(country):
    assert get_status_in_koblenz(f"{SHOP}; PH off", "2026-01-01T12:00", country).open is False


@pytest.mark.parametrize("time", ["2026-01-10T01:00", "2026-01-11T01:00"])
def test_overnight_interval_extends_into_next_day(time):
    [span] = find_hours("Fr 20-2 Uhr, Sa 18-2 Uhr, So geschlossen")
    assert get_status_in_koblenz(span.value, time).label == "open until 02:00"
