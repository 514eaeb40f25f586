import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.places.phones import find_phones, to_e164


def extract_phones(text, country):
    return [(phone.printed, phone.e164) for phone in find_phones(text, 0, len(text), country)]


@pytest.mark.parametrize(
    ("text", "country", "printed", "e164"),
    [
        ("Tel.: +49 (0)261 / 98 76-0", "DE", "+49 (0)261 / 98 76-0", "+4926198760"),
        ("Fax 0261 987611\nTelefon 0261 987610", "DE", "0261 987610", "+49261987610"),
        ("Tel./Fax: 0261 987610", "DE", "0261 987610", "+49261987610"),
        ("(+49) 261 987610", None, "(+49) 261 987610", "+49261987610"),
        ("0049 261 987610", "US", "0049 261 987610", "+49261987610"),
        ("312.555.0199 fax\n312.555.0100 phone", "US", "312.555.0100", "+13125550100"),
        ("P: (312) 555-0100 – F: (312) 555-0199", "US", "(312) 555-0100", "+13125550100"),
        ("Call 312-555-0100 9:00 to 17:00", "US", "312-555-0100", "+13125550100"),
        ("Order on 1-800-PRETZEL today", "US", "1-800-PRETZEL", "+18007738935"),
        ("Company no. 01632960\nTel 020 7946 0123", "GB", "020 7946 0123", "+442079460123"),
        ("SIRET 012 345 678 90\nTél. 01 99 00 12 34", "FR", "01 99 00 12 34", "+33199001234"),
        ("P.IVA 02123456789 - Tel. 02 1234 5678", "IT", "02 1234 5678", "+390212345678"),
        ("NIP 521-123-45-67, tel. 22 123 45 67", "PL", "22 123 45 67", "+48221234567"),
        ("KvK 0201234567 | T 020 123 4568", "NL", "020 123 4568", "+31201234568"),
        ("Tel. 051.234567", "IT", "051.234567", "+39051234567"),
        ("Tel. e Fax 051 234567", "IT", "051 234567", "+39051234567"),
        ("Call +1 (312) 555-0100", "CA", "+1 (312) 555-0100", "+13125550100"),
        ("Phone: 555-0100", "US", "555-0100", None),
        ("+(91)-(11)-23456789", None, "+(91)-(11)-23456789", "+911123456789"),
        ("8 (096) 123-45-67", "UA", "8 (096) 123-45-67", "+380961234567"),
        ("8 (495) 123-45-67", "RU", "8 (495) 123-45-67", "+74951234567"),
        ("০১৭১২-৩৪৫৬৭৮", "BD", "০১৭১২-৩৪৫৬৭৮", "+8801712345678"),
        ("هاتف: ٠٢ ٢٣٤٥ ٦٧٨٩", "EG", "٠٢ ٢٣٤٥ ٦٧٨٩", "+20223456789"),
        ("電話：（０３）１２３４－５６７８", "JP", "（０３）１２３４－５６７８", "+81312345678"),
        ("传真：010-12345679 电话：010-12345678", "CN", "010-12345678", "+861012345678"),
        ("Факс: +7 495 123-45-68, тел. +7 495 123-45-67", None, "+7 495 123-45-67", "+74951234567"),
        ("Hotline: 16123", "EG", "16123", None),
        ("(0392) 123 45 67", "CY", "(0392) 123 45 67", None),
        ("0261 987610", None, "0261 987610", None),
        ("Tel. (0261) 999011-11/-12", "DE", "(0261) 999011-11", "+4926199901111"),
        ("Tel. 0261 987610 / 11", "DE", "0261 987610", "+49261987610"),
        ("Tel. 0261 987610 9:00 bis 17:00", "DE", "0261 987610", "+49261987610"),
        ("Tel. 0261 987610 10:00 bis 17:00", "DE", "0261 987610", "+49261987610"),
        ("Tel. 0261 987610 9.00-17.00 Uhr", "DE", "0261 987610", "+49261987610"),
        ("Tel. 0261 987610 (24 h)", "DE", "0261 987610", "+49261987610"),
        ("Tel. 0261 987610 24/7", "DE", "0261 987610", "+49261987610"),
        ("Tel. 0261 987610 56068 Koblenz", "DE", "0261 987610", "+49261987610"),
        ("02-2345-6789-90", "TW", "02-2345-6789", "+886223456789"),
        ("Suite 200 (312) 555-0100 x12", "US", "(312) 555-0100", "+13125550100"),
        ("CVR 32123456, tlf. 32 12 34 57", "DK", "32 12 34 57", "+4532123457"),
    ],
)
def test_voice_number_is_found(text, country, printed, e164):
    assert extract_phones(text, country) == [(printed, e164)]


@pytest.mark.parametrize(
    "text",
    [
        "Stand: 01.02.2024",
        "Eingetragen im Handelsregister der Stadt unter dem Zeichen 0261987610",
        "© 2009 - 2024",
        "09.00 - 18.00",
        "Steuernummer: 022/123/45678",
        "IBAN DE02 0261 1234 5678 9012 34",
        "HRB 0261123",
        "50.356943, 7.588996",
        "Besucher: 2611234567",
    ],
)
def test_other_numbers_are_not_phones(text):
    assert extract_phones(text, "DE") == []


def test_two_numbers_in_one_run_are_split():
    assert [number for _, number in extract_phones("312-555-0100 / 312-555-0101", "US")] == [
        "+13125550100",
        "+13125550101",
    ]


def test_numbers_of_variable_length_in_one_run_are_split():
    assert [e164 for _, e164 in extract_phones("0261 98761 0261 98762", "DE")] == ["+4926198761", "+4926198762"]


@pytest.mark.parametrize("number_type", [phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE])
def test_example_numbers_of_all_countries_are_found(number_type):
    formats, missed = phonenumbers.PhoneNumberFormat, []
    for country in sorted(phonenumbers.SUPPORTED_REGIONS):
        number = phonenumbers.example_number_for_type(country, number_type)
        if number is None or len(str(number.national_number)) < 7:
            continue
        for number_format, known_country in ((formats.NATIONAL, country), (formats.INTERNATIONAL, None)):
            printed = phonenumbers.format_number(number, number_format)
            if extract_phones(printed, known_country) != [(printed, phonenumbers.format_number(number, formats.E164))]:
                missed.append((country, printed))
    assert missed == []


def test_a_national_number_needs_its_country():
    assert (to_e164("0261 987610", "DE"), to_e164("0261 987610", None)) == ("+49261987610", None)


@given(st.text("0123456789+()-./ \nTelFax:", max_size=80), st.sampled_from(["DE", "US", "IT", "ZZ", None]))
def test_a_phone_is_as_printed(text, country):
    assert all(text[phone.start : phone.end] == phone.printed for phone in find_phones(text, 0, len(text), country))
