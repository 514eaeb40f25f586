"""Statements of hours in many languages and layouts."""

import pytest
from babel import Locale

from mia.extraction.hours.finder import find_hours
from mia.extraction.hours.lexicon import list_grammar_languages
from mia.extraction.hours.page_hours import find_page_hours
from mia.extraction.page import Page

WEEK = "Mo-Fr 09:00-18:00; Sa 09:00-13:00"
CLOSED_SUNDAY = f"{WEEK}; Su off"

STATEMENTS = {
    "Dal lunedì al venerdì dalle 9,00 alle 18,00, sabato 9-13": WEEK,
    "De lunes a viernes de 9:00 a 18:00 h. Sábados de 9:00 a 13:00 h.": WEEK,
    "L-V 9:00-18:00\nS 9:00-13:00": WEEK,
    "Lun a Vie 9:00 a.m. - 6:00 p.m.\nSáb 9 a 1 de la tarde": WEEK,
    "De segunda-feira a sexta-feira, das 9h às 18h, e aos sábados das 9h às 13h": WEEK,
    "Seg a Sex: 09h - 18h | Sáb: 09h - 13h | Dom: Fechado": CLOSED_SUNDAY,
    "pn.-pt. w godz. 9-18, sob. 9-13, niedz. nieczynne": CLOSED_SUNDAY,
    "Po–Pá 9:00–18:00\nSo 9:00–13:00\nNe zavřeno": CLOSED_SUNDAY,
    "Hétfőtől péntekig 9-18 óráig, szombaton 9-13": WEEK,
    "H-P: 9:00-18:00\nSzo: 9:00-13:00\nV: zárva": CLOSED_SUNDAY,
    "Luni - Vineri: 09:00 - 18:00\nSâmbătă: 09:00 - 13:00\nDuminică: Închis": CLOSED_SUNDAY,
    "Ma–pe klo 9–18, la klo 9–13, su suljettu": CLOSED_SUNDAY,
    "Vardagar 09.00–18.00\nLördagar 09.00–13.00": WEEK,
    "Man - fre kl. 9 - 18\nLørdag kl. 9 - 13": WEEK,
    "с понедельника по пятницу с 9:00 до 18:00, в субботу с 9:00 до 13:00": WEEK,
    "Пн-Пт 9:00-18:00, Сб 9:00-13:00, Нд вихідний": CLOSED_SUNDAY,
    "ΔΕΥΤΕΡΑ - ΠΑΡΑΣΚΕΥΗ 09:00 - 18:00\nΣΑΒΒΑΤΟ 09:00 - 13:00": WEEK,
    "Hafta içi 09:00 - 18:00\nCumartesi 09:00 - 13:00\nPazar Kapalı": CLOSED_SUNDAY,
    "Senin s/d Jumat pukul 09.00 - 18.00 WIB\nSabtu 09.00 - 13.00 WIB\nMinggu Tutup": CLOSED_SUNDAY,
    "Thứ 2 - Thứ 6: 9h00 - 18h00\nThứ 7: 9h00 - 13h00": WEEK,
    "วันจันทร์ - วันศุกร์ 09.00 - 18.00 น.\nวันเสาร์ 09.00 - 13.00 น.": WEEK,
    "営業時間\n平日 ９：００～１８：００\n土曜 9時～13時\n定休日：日曜日": CLOSED_SUNDAY,
    "周一至周五 9:00-18:00\n周六 上午9点至下午1点": WEEK,
    "평일 오전 9시 ~ 오후 6시\n토요일 09:00 ~ 13:00\n일요일 휴무": CLOSED_SUNDAY,
    "সোমবার - শুক্রবার ৯:০০ - ৬:০০\nশনিবার ৯:০০ - ১:০০": WEEK,
    "من الاثنين إلى الجمعة: 9 ص - 6 م\nالسبت: 9 ص - 1 م": WEEK,
    "Dydd Llun - Dydd Gwener 9:00-18:00\nDydd Sadwrn 9:00-13:00": WEEK,
    "Montag bis Freitag sind wir von 9 bis 18 Uhr für Sie da, samstags von 9 bis 13 Uhr.": WEEK,
    "Mon-Fri 9am-6pm (main office)\nSat 9am-1pm (last entry 12:30)": WEEK,
    "Mo-Fr 9-18 Uhr\nKüche bis 17 Uhr\nSa 9-13 Uhr": WEEK,
    "Mon-Fri\nToday\n9:00 - 18:00\nSaturday hours: 9:00 - 13:00\nSunday\n–": CLOSED_SUNDAY,
    "Mon-Fri 9am-6pm\nSat 9am-1pm\nClosed Christmas Day\nHolidays: hours may vary": WEEK,
    "9am - 6pm\nMonday to Friday\n9am - 1pm\nSaturday": WEEK,
    "Mo-Fr 9⁰⁰-18⁰⁰\nSa 9⁰⁰-13⁰⁰": WEEK,
    "Mon-Fri 9am-6pm\nSat 9am-1pm\nSunday: emergencies only": f'{WEEK}; Su off "by appointment"',
    "Mo-Fr 8-12 Uhr und nach Vereinbarung\nSa 9-11 Uhr": "Mo-Fr 08:00-12:00; Sa 09:00-11:00",
    "Mo-Fr 8-18 Uhr (von 13 bis 15 Uhr geschlossen)": "Mo-Fr 08:00-13:00,15:00-18:00",
    "Mon-Fri 8am-6pm (closed 1pm-3pm)": "Mo-Fr 08:00-13:00,15:00-18:00",
    "Mon-Fri 8:00-18:00 (break 13:00-15:00)": "Mo-Fr 08:00-13:00,15:00-18:00",
    "Fri & Sat 8pm till late": "Fr,Sa 20:00+",
    "Tue-Sun 05:00 - 10:00 PM": "Tu-Su 17:00-22:00",
    "Lunch\nTue-Fri 12pm-3pm\nDinner\nTue-Sat 6pm-10pm": "Tu-Fr 12:00-15:00,18:00-22:00; Sa 18:00-22:00",
    "Orari\nPranzo: 12:30-14:30\nCena: 19:30-22:00\nChiuso il lunedì": "Mo off; Tu-Su 12:30-14:30,19:30-22:00",
    "Öffnungszeiten: 11-22 Uhr, Montag Ruhetag": "Mo off; Tu-Su 11:00-22:00",
    "月〜金：9:00〜18:00\n休診日：木曜・日曜": "Mo-We,Fr 09:00-18:00; Th,Su off",
    "nur mit Terminvereinbarung\nMo-Fr 9-18 Uhr\nSa 9-13 Uhr": WEEK,
    "Mon-Fri 9am-6pm\nSat 9am-1pm\nPH: 800-555-0100": WEEK,
    "Lun - Vie: 8:00 a. m. – 12:00 m. y 2:00 p. m. – 6:00 p. m.": "Mo-Fr 08:00-12:00,14:00-18:00",
    "Du mardi au samedi\nmidi : 12h-14h\nsoir : 19h-22h": "Tu-Sa 12:00-14:00,19:00-22:00",
    "So 11:30 - 14:00 Uhr und ab 17:00 Uhr\nMo Ruhetag": "Mo off; Su 11:30-14:00,17:00+",
    "Monday – Sunday | 10:00 AM – 9:00 PM ● Open 7 days": "Mo-Su 10:00-21:00",
    "Пн-Пт 9:00-18:00\nВыходные: суббота, воскресенье": "Mo-Fr 09:00-18:00; Sa,Su off",
    "Пн-Пт 9:00-18:00\nСб, Вс - выходные": "Mo-Fr 09:00-18:00; Sa,Su off",
    "Понеділок - П’ятниця 9:00-18:00\nСубота 9:00-13:00": WEEK,
    "Tue-Thu 630pm-800pm": "Tu-Th 18:30-20:00",
    "Mon-Fri 9am-6pm\nSaturday\nPlease call\nSunday\nClosed": 'Mo-Fr 09:00-18:00; Sa off "by appointment"; Su off',
    "Opening hours\nMar-Ven 9:00-18:00\nTuesday-Friday 9:00-18:00": "Tu-Fr 09:00-18:00",
    "Montag Ruhetag\ntäglich 11-22 Uhr": "Mo off; Tu-Su 11:00-22:00",
    "Mo-Fr 8-12 und 15-18 Uhr\nMittwochnachmittag geschlossen": "Mo,Tu,Th,Fr 08:00-12:00,15:00-18:00; We 08:00-12:00",
    "Mon-Fri 9am-12pm, 2pm-5pm, closed Friday afternoon": "Mo-Th 09:00-12:00,14:00-17:00; Fr 09:00-12:00",
}

TABLES = {
    "<tr><th><th>Mo<th>Di<th>Mi<tr><th>vormittags<td>8-12<td><td>8-12<tr><th>nachmittags<td>14-18<td>14-18<td>": (
        "Mo 08:00-12:00,14:00-18:00; Tu 14:00-18:00; We 08:00-12:00"
    ),
    "<tr><th>Mon<th>Tue<th>Wed<th>Thu<tr><td colspan=3>9am-5pm<td>closed": "Mo-We 09:00-17:00; Th off",
    "<tr><td>Mon<td rowspan=2>9:00-17:00<tr><td>Tue<tr><td>Wed<td>9:00-12:00": "Mo,Tu 09:00-17:00; We 09:00-12:00",
    "<tr><th>Day<th>Shop<th>Phone<tr><td>Mon<td>9:00-12:00<td>13:00-15:00<tr><td>Tue<td>9:00-12:00<td>": (
        "Mo,Tu 09:00-12:00"
    ),
    "<tr><th><th>Mon<th>Tue<th>Wed<tr><th>Opens<td>9:00<td>9:00<td>10:00<tr><th>Closes<td>17:00<td>17:00<td>14:00": (
        "Mo,Tu 09:00-17:00; We 10:00-14:00"
    ),
    "<tr><th>診療時間<th>月<th>火<th>水<tr><td>9:00～12:00<td>●<td>●<td>／<tr><td>15:00～18:00<td>●<td>休<td>／": (
        "Mo 09:00-12:00,15:00-18:00; Tu 09:00-12:00; We off"
    ),
    "<tr><th>診療時間<th>月<th>火<th>水<tr><td>9:00～12:00<td>●<td>●<td>●<tr><td>15:00～18:00<td>●<td>●<td>▲": None,
    "<tr><th><th>Summer<th>Winter<tr><td>Mon<td>8am-noon<td>1pm-3pm<tr><td>Tue<td>8am-noon<td>1pm-3pm": None,
}


@pytest.mark.parametrize(("text", "expected"), STATEMENTS.items())
def test_statement_is_parsed(text, expected):
    assert [span.value for span in find_hours(text)] == [expected]


@pytest.mark.parametrize("language", [*list_grammar_languages(), "af", "eu", "gl", "ka", "mk", "sw", "ta"])
def test_cldr_weekday_names_are_read(language):
    names = Locale(language).days["stand-alone"]["wide"]
    text = f"{names[0]} – {names[4]}: 9:00 – 18:00\n{names[5]}: 9:00 – 13:00"
    assert [span.value for span in find_hours(text, language_hints=[language])] == [WEEK]


def test_language_hint_decides_ambiguous_abbreviations():
    values = [find_hours("Sa-Di 10:00-18:00", language_hints=[language])[0].value for language in ("de", "fr")]
    assert values == ["Mo,Tu,Sa,Su 10:00-18:00", "Sa,Su 10:00-18:00"]


@pytest.mark.parametrize(
    "text",
    [
        "Mon-Fri 9:00-19:00\nXyzday 9:00-13:00",
        "Mon-Fri 9:00-19:00\nSaturday\nXyz abc",
        "Mon-Fri 9:00-19:00\nFirst Saturday 9:00-13:00",
        "Monday 9:00-12:00\nXyz 14:00-18:00\nTuesday 9:00-12:00",
        "Mon xyz Fri 9:00-19:00",
    ],
)
def test_partly_read_statement_is_not_understood(text):
    assert {span.understood for span in find_hours(f"Opening hours\n{text}")} == {False}


@pytest.mark.parametrize(("rows", "expected"), TABLES.items())
def test_table_is_read_on_its_grid(rows, expected):
    page = Page(f"<h2>Opening hours</h2><table>{rows}</table>")
    [span] = find_page_hours(page, 0, len(page.text), ())
    assert (span.value if span.understood else None, span.subject) == (expected, "place")
