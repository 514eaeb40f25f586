import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opening_hours import validate

from mia.extraction.hours.finder import find_hours, normalize_hours
from mia.extraction.page import Page

UNDERSTOOD = {
    "Mon-Fri 9am-5:30pm, Sat 10-2, closed Sundays": "Mo-Fr 09:00-17:30; Sa 10:00-14:00; Su off",
    "8:30 a.m. to noon, Monday through Thursday": "Mo-Th 08:30-12:00",
    "Weekdays 9-12, 1-5": "Mo-Fr 09:00-12:00,13:00-17:00",
    "Open daily except Monday 11am - midnight": "Tu-Su 11:00-24:00",
    "Open every day 10am-6pm except Tuesday": "Mo,We-Su 10:00-18:00; Tu off",
    "Hours: Mon-Wed-Fri 1-6pm": "Mo,We,Fr 13:00-18:00",
    "Mon-Fri 9am-6pm\nThu 9am-8pm": "Mo-We,Fr 09:00-18:00; Th 09:00-20:00",
    "Tue-Fri 9am-5pm\nSaturday: by appointment": 'Tu-Fr 09:00-17:00; Sa off "by appointment"',
    "Sun closed\nMon-Thu 5pm-11pm\nFri-Sat 5pm-2am": "Su off, Mo-Th 17:00-23:00, Fr,Sa 17:00-02:00",
    "We open Mon-Tue 9am-5pm": "Mo,Tu 09:00-17:00",
    "Mo-Fr 9-18 Uhr\nMittagspause 12-13 Uhr": "Mo-Fr 09:00-12:00,13:00-18:00",
    "Mo-Fr 8-18 Uhr\nMittagspause 13-14 Uhr\nSa 9-16 Uhr": "Mo-Fr 08:00-13:00,14:00-18:00; Sa 09:00-16:00",
    "Mo-Fr 8-18 Uhr, Sa 9-13 Uhr, Mittagspause von 12:30 bis 14 Uhr": "Mo-Fr 08:00-12:30,14:00-18:00; Sa 09:00-13:00",
    "Mo-Do 8-18 Uhr\nFr 8-16 Uhr\n12-13 Uhr Mittagspause": "Mo-Th 08:00-12:00,13:00-18:00; Fr 08:00-12:00,13:00-16:00",
    "Mo-Do 8-18 Uhr\nFr 8-16 Uhr (Pause 12-13 Uhr)": "Mo-Th 08:00-18:00; Fr 08:00-12:00,13:00-16:00",
    "Mo-Sa 9-18 Uhr\nMittagspause Mo-Fr 12-13 Uhr": "Mo-Fr 09:00-12:00,13:00-18:00; Sa 09:00-18:00",
    "Mon-Fri 9am-5pm (closed for lunch 1-2)": "Mo-Fr 09:00-13:00,14:00-17:00",
    "Mon-Fri 8am-5pm, closed 12:30-1:30 for lunch": "Mo-Fr 08:00-12:30,13:30-17:00",
    "Open 24/7": "24/7",
    "Open 24 hours a day, 7 days a week": "24/7",
    "Open 24 Hours": "24/7",
    "24 Stunden geöffnet": "24/7",
    "Mon-Fri 9am-5pm\n24/7 emergency service": "Mo-Fr 09:00-17:00",
    "Mo.–Fr. 8.30–18 Uhr, Sa. 9–13 Uhr": "Mo-Fr 08:30-18:00; Sa 09:00-13:00",
    "Mo-Fr 8-12 Uhr\nMo, Di, Do 15-18 Uhr": "Mo,Tu,Th 08:00-12:00,15:00-18:00; We,Fr 08:00-12:00",
    "Di-Sa 10-18 Uhr, an Sonn- und Feiertagen geschlossen": "Tu-Sa 10:00-18:00; Su,PH off",
    "Montag Ruhetag\nDienstag bis Sonntag ab 17 Uhr": "Mo off; Tu-Su 17:00+",
    "Hauptstr. 12-14\nMo-Fr 9-18 Uhr": "Mo-Fr 09:00-18:00",
    "Mo u. Di vormittags 8-12 u. nachmittags 14-18 Uhr": "Mo,Tu 08:00-12:00,14:00-18:00",
    "Täglich von 11 bis 24 Uhr": "Mo-Su 11:00-24:00",
    "Do-Sa 22-5 Uhr": "Th-Sa 22:00-05:00",
    "Rund um die Uhr geöffnet": "24/7",
    "Du lundi au vendredi de 9h à 12h30 et de 14h à 19h": "Mo-Fr 09:00-12:30,14:00-19:00",
    "Ouvert tous les jours sauf le dimanche de 8 h 30 à 20 h": "Mo-Sa 08:30-20:00",
    "Lu-Ve 9h-18h\nSa-Di fermé": "Mo-Fr 09:00-18:00; Sa,Su off",
    "Mardi - samedi : 10h-24h": "Tu-Sa 10:00-24:00",
    "Ouvert 24h/24 et 7j/7": "24/7",
    "ma t/m vr 9.00 - 17.30 uur, za 10 - 16 uur": "Mo-Fr 09:00-17:30; Sa 10:00-16:00",
    "Op werkdagen tussen 8u30 en 17u": "Mo-Fr 08:30-17:00",
}

AS_PRINTED = [
    "Mon-Sat 5-10",
    "Mon-Fri 9-10pm",
    "Mon Fri 9am-5pm",
    "Mon-Fri 9am-5pm, closed for lunch",
    "Mon-Fri 9am-5pm\nSaturday: first of the month only",
    "Mon-Fri 9am-5pm\nMon-Fri 10am-4pm",
    "Summer\nMon-Fri 9am-5pm",
    "April - Oktober: täglich 9-18 Uhr",
    "Mo-Fr 9-18 Uhr\nSa 9-14 Uhr\nMittagspause 12-13 Uhr",
    "Mo-Do 9-18 Uhr, Fr 9-17 Uhr, Mittagspause 12-13 Uhr",
    "Mo-Fr 14-18 Uhr\nMittagspause 12-13 Uhr",
    "Mon-Fri 9am-9pm, open for lunch 12-2pm",
    "Mon-Fri 9am-9pm\nLunch 12-2pm",
    "Mo-Fr 9-18 Uhr, Mittwochnachmittag geschlossen",
    "Mon-Fri 9am-5pm\nClosed Wednesday afternoon",
    "Mo-Fr 9-18 Uhr\nMittwochnachmittag geschlossen",
    "Montag-Freitag 8:30-5:30 Uhr",
    "24 Stunden erreichbar",
    "Lundi - vendredi 9h-18h sauf en août",
]

NOT_HOURS = [
    "The board meets Tuesday 6:30 pm - 8:00 pm",
    "Saturday, March 14, 2026\n10:00 AM - 4:00 PM",
    "Samstag, 14.03.2026, 10-16 Uhr",
    "Kurs: Mo und Mi 18-20 Uhr",
    "Yoga\nMon & Wed 6pm-7pm",
    "Mo-Fr 6:15 7:15 8:15 9:15",
    "Festival: Fri-Sun 12-14 June",
    "Monday's game ended 3-1. Call 555-0100, see pages 9-17.",
    "Our servers are monitored 24/7 by robots.",
    "No parking Mon-Fri 8am-6pm",
    "We reply within 24 hours.",
]


@pytest.mark.parametrize(("text", "value"), UNDERSTOOD.items())
def test_hours_are_normalized(text, value):
    span, *_ = find_hours(f"Corner Shop\n{text}\nFollow us")
    assert (span.value, span.understood) == (value, True)
    assert validate(value)


@pytest.mark.parametrize("text", AS_PRINTED)
def test_partly_parsed_hours_keep_raw_text(text):
    [span] = find_hours(f"Corner Shop\n{text}\nFollow us")
    assert (span.value, span.understood) == (text.replace("\n", " "), False)


@pytest.mark.parametrize("text", NOT_HOURS)
def test_meetings_dates_and_other_numbers_are_rejected(text):
    assert find_hours(text) == []


def test_times_without_days_are_daily_only_after_a_heading():
    assert [span.value for span in find_hours("Opening hours: 10:00-18:00")] == ["Mo-Su 10:00-18:00"]
    assert not any(span.understood for span in find_hours("Opening hours\nXyz abc uvw qrs 10:00-18:00"))


@pytest.mark.parametrize(
    "rows",
    [
        [["Mo-Fr", "9:00 - 18:00"], ["Sa", "9:00 - 13:00"], ["So", "geschlossen"]],
        [["Mo-Fr", "Sa", "So"], ["9:00 - 18:00", "9:00 - 13:00", "geschlossen"]],
        [["Mo-Fr", "9:00", "18:00"], ["Sa", "9:00", "13:00"], ["So", "geschlossen"]],
        [["Mo-Fr", "9:00", "-", "18:00"], ["Sa", "9:00", "-", "13:00", "geschlossen"], ["So", "geschlossen"]],
    ],
)
def test_table_layouts_are_parsed(rows):
    table = "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows)
    [span] = find_hours(Page(f"<h2>Öffnungszeiten</h2><table>{table}</table>").text)
    assert span.value == "Mo-Fr 09:00-18:00; Sa 09:00-13:00; Su off"


def test_consecutive_closed_days_are_all_parsed():
    closed = "\n".join(f"{day}\nclosed all day" for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"))
    for text in (f"Hours\n{closed}\nSaturday\n9am-5pm", f"Hours\nSaturday\n9am-5pm\n{closed}"):
        assert [span.value for span in find_hours(text)] == ["Mo-Fr off; Sa 09:00-17:00"]


def test_each_list_item_has_separate_span():
    text = "\n".join(f"Branch {n}\n{n} Mill Lane\nMon-Fri 9am-{n % 5 + 3}pm" for n in range(1000))
    assert [text[s.start : s.end] for s in find_hours(text)] == [f"Mon-Fri 9am-{n % 5 + 3}pm" for n in range(1000)]


def test_normalize_hours_parses_field_value():
    assert normalize_hours("Mo,Tu 09:00-12:00\nWe 10:00-11:00", clock_24=True) == "Mo,Tu 09:00-12:00; We 10:00-11:00"
    assert normalize_hours("Ask at 3 desks") == "Ask at 3 desks"
    assert normalize_hours("Mo,Tu,We") is None


WORDS = (
    "Mon Fri So ma PH daily 9 12:30 5pm 24 24/7 noon - to and , \n closed except from between open hours May x 1.2.2020"
)


@given(st.lists(st.lists(st.sampled_from(WORDS.split(" ")), max_size=14).map(" ".join), min_size=30, max_size=30))
def test_spans_are_ordered_and_parsed_values_are_valid(texts):
    for text in texts:
        spans = find_hours(text)
        edges = [edge for span in spans for edge in (span.start, span.end)]
        assert edges == sorted(edges)
        assert all(validate(span.value) for span in spans if span.understood)
        normalize_hours(text)


def test_corpus_scores_meet_minimums(corpus):
    script = Path(__file__).parents[3] / "benchmarks" / "hours.py"
    run = subprocess.run([sys.executable, script, "--corpus", corpus], capture_output=True, text=True, check=True)
    assert json.loads(run.stdout)["found"] >= 0.85
