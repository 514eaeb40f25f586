import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.wrappers.slot_types import SlotType, infer_slot_type


@pytest.mark.parametrize(
    ("kind", "example", "language", "text", "value"),
    [
        ("number", "1,080 views", "en", "2,100,885 plays", 2100885),
        ("number", "12", "en", "1,080", 1080),
        ("number", "12", "de", "1.080", 1080),
        ("number", "4,5", "en", "1,250", 1.25),
        ("number", "4.6", "en", "−3.5 °C", -3.5),
        ("number", "12", "fr", "12 345,5 km", 12345.5),
        ("number", "12", "en", "model X-200", 200),
        ("number", "12", "en", "1.2K", 1200),
        ("number", "12", "en", "5 km", 5),
        ("money", "$5", "en", "$1,299.00", 1299.0),
        ("money", "$5", "en", "-$4.50", -4.5),
        ("money", "$5", "en", "$.99", 0.99),
        ("money", "1.299 €", "", "2.450,- €", 2450.0),
        ("money", "CHF 5", "de-ch", "CHF 1'299.50", 1299.5),
        ("money", "$5", "en", "Call for price", None),
        ("date", "10/19/2013", "de", "03/04/2021", "2021-03-04"),
        ("date", "19/10/2013", "en", "03/04/2021", "2021-04-03"),
        ("date", "01/02/2013", "en-gb", "03/04/21", "2021-04-03"),
        ("date", "1.2.2013", "", "3.4.2021", "2021-04-03"),
        ("date", "Mar. 8, 2016", "en", "Monday, 30 Jan 2017 | 6:53", "2017-01-30"),
        ("date", "Mar. 8, 2016", "en", "Sept. 3rd, 2020", "2020-09-03"),
        ("date", "3. März 2021", "de", "am 24. Dezember 2021", "2021-12-24"),
        ("date", "2021-04-03", "en", "2021-04-03T10:00:00", "2021-04-03"),
        ("date", "2021-04-03", "en", "31 February 2021", None),
    ],
)
def test_values_are_parsed_in_format_of_examples(kind, example, language, text, value):
    assert infer_slot_type("slot", kind, [example], language).parse_value(text) == value


@given(st.integers(0, 10**11), st.booleans())
def test_formatted_price_round_trips(cents, comma):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", ".,") if comma else {})
    assert SlotType("money").parse_value(f"EUR {text}") == cents / 100


@given(st.text("0123456789.,-/ '$Mar²٣"), st.sampled_from(["number", "money", "date"]))
def test_arbitrary_text_gives_value_or_none(text, kind):
    assert isinstance(SlotType(kind).parse_value(text), int | float | str | None)
