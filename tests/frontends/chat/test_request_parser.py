from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.config.errors import UsageError
from mia.frontends.chat.request_parser import ChatRequest, parse_request
from mia.knowledge.geo import Point


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pharmacy near Koblenz", ChatRequest("pharmacy", "Koblenz")),
        ("  Pharmacies NEAR Springfield, IL? ", ChatRequest("Pharmacies", "Springfield, IL")),
        ("Apotheke in Frankfurt am Main", ChatRequest("Apotheke", "Frankfurt am Main")),
        ("Bäcker in der Nähe von Neustadt in Holstein", ChatRequest("Bäcker", "Neustadt in Holstein")),
        ("walk in clinic near 56068", ChatRequest("walk in clinic", "56068")),
        ("pharmacies near me", ChatRequest("pharmacies")),
        ("cafe within 500 m of Trier open now", ChatRequest("cafe", "Trier", 0.5, True)),
        ("cafe near 50.36,7.59 within 1,5km", ChatRequest("cafe", "50.36,7.59", 1.5)),
        ("within 10 miles", ChatRequest(radius_km=16.093)),
        ("near Bonn", ChatRequest(where="Bonn")),
        ("geo:50.36,-7.59;u=20", ChatRequest(where=Point(50.36, -7.59))),
        ("bakery near geo:1,2", ChatRequest("bakery", Point(1, 2))),
        ("More!", "more"),
        ("/stop", "stop"),
        ("?", "help"),
    ],
)
def test_parse_request(text, expected, home):
    assert parse_request(text, home) == expected


@given(st.lists(st.sampled_from(["near", "in", "me", "geo:1,2", "5 km", "of", ","]) | st.text()).map(" ".join))
def test_parse_request_accepts_any_text(tmp_path_factory, text):
    with suppress(UsageError):
        request = parse_request(text, tmp_path_factory.getbasetemp())
        assert request in ("help", "more", "stop") or request.topic != ""
