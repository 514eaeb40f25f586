"""The tutorial in docs/knowledge.md, followed step by step, and its rules on sites of other makes."""

import csv
import doctest
import json
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mia
from mia.config.errors import UsageError

HOW_TO = Path(__file__).parents[3] / "docs" / "knowledge.md"
RULES = re.search(r"```prolog\n(kind.*?)```", HOW_TO.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture
def rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job.lp").write_text(RULES, encoding="utf-8")
    return tmp_path / "job.lp"


def extract_jobs(html, rules):
    return [(job["title"], job["salary"], job["place"]) for job in mia.extract(html, kind=rules)]


SITES = {
    "a row that the patterns miss keeps its town": (
        """<div><a>Koch</a><span>Köln</span><span>Vollzeit</span><span>38.000 €</span></div>
        <div><a>Maler</a><span>Mainz</span><span>Vollzeit</span><span>36.000 €</span></div>
        <div><a>Fahrer</a><span>Trier</span><span>Vollzeit</span><span>nach Tarif</span></div>
        <div><a>Bäcker</a><span>Bonn</span><span>Teilzeit</span><span>21.000 €</span></div>""",
        [
            ("Koch", "38.000 €", "Köln"),
            ("Maler", "36.000 €", "Mainz"),
            ("Fahrer", "nach Tarif", "Trier"),
            ("Bäcker", "21.000 €", "Bonn"),
        ],
    ),
    "terms and definitions": (
        "<dl><dt>Welder<dd>Austin, TX — $28.00 per hour<dt>Clerk<dd>Remote — $41,000 a year</dl>",
        [("Welder", "$28.00 per hour", "Austin, TX"), ("Clerk", "$41,000 a year", None)],
    ),
    "cards": (
        """<h1>Vacancies</h1>
        <div class=job><h2><a href=/1>Ward Sister</a></h2><p>Fernside Care</p><p>York</p><p>£41,000 per year</p>
          <p>You will lead a team of nine, and after a year the pay rises to £43,000 if all goes well.</p></div>
        <div class=job><span>New</span><h2><a href=/2>Van Driver</a></h2><p>£13.20 per hour</p><p>Hull, UK</p></div>""",
        [("Ward Sister", "£41,000 per year", "York"), ("Van Driver", "£13.20 per hour", "Hull, UK")],
    ),
    "table": (
        """<table><thead><tr><th>Ref<th>Standort<th>Stelle<th>Gehalt</thead>
        <tr><td>A-17<td>Werk Nord<td>Elektriker (m/w/d)<td>42.000 - 48.000 €
        <tr><td>A-18<td>Trier<td>Buchhalterin<td>3.400 € pro Monat</table>""",
        [("Elektriker (m/w/d)", "42.000 - 48.000 €", "Werk Nord"), ("Buchhalterin", "3.400 € pro Monat", "Trier")],
    ),
    "table without a header": (
        "<table><tr><td>Welder<td>Akron, OH<td>$52,000<tr><td>Line Cook<td>Toledo, OH<td>$18 an hour</table>",
        [("Welder", "$52,000", "Akron, OH"), ("Line Cook", "$18 an hour", "Toledo, OH")],
    ),
    "lines": (
        """<ul><li>Baker, £24,000, Bath<li>Data Analyst – Bristol – £39k<li>Head Chef in Exeter (£35,000)</ul>""",
        [("Baker", "£24,000", "Bath"), ("Data Analyst", "£39k", "Bristol"), ("Head Chef", "£35,000", "Exeter")],
    ),
    "headings and paragraphs": (
        """<h1>Wir stellen ein</h1><h3>Koch</h3><p>Arbeitsort: Mainz</p><p>Vergütung: 36.000 EUR</p>
        <h3>Servicekraft</h3><p>Vergütung: 15,50 € pro Stunde</p><p>Arbeitsort: Bingen</p>""",
        [("Koch", "36.000 EUR", "Mainz"), ("Servicekraft", "15,50 € pro Stunde", "Bingen")],
    ),
    "spans that touch": (
        """<a class=r><span class=t>Site Manager</span><span class=job-location>Remote</span>\
<span class=s>$90k-$110k</span></a>\
<a class=r><span class=t>Estimator</span><span class=job-location>Denver, CO</span><span class=s>$70k</span></a>""",
        [("Site Manager", "$90k-$110k", "Remote"), ("Estimator", "$70k", "Denver, CO")],
    ),
    "one offer": (
        """<header><a>Home</a></header><h1>Librarian</h1><dl><dt>Location<dd>Central Branch<dt>Salary<dd>CHF 78'000</dl>
        <h2>About the role</h2><p>You look after the reading room.</p>""",
        [("Librarian", "CHF 78'000", "Central Branch")],
    ),
    "no offers": ("<h1>Menu</h1><ul><li>Soup £6.50<li>Pie £14</ul>", []),
}


@pytest.mark.parametrize("name", SITES)
def test_rules_extract_records_from_unseen_sites(rules, name):
    html, expected = SITES[name]
    assert extract_jobs(html, rules) == expected


def test_learned_wrapper_extracts_unmatched_rows(rules):
    rows = [("Baker", "£24,000", "York"), ("Porter", "Competitive", "Leeds"), ("Night Nurse", "£34,000", "Hull")]
    rows += [("Bus Driver", "£29,500", "Bath"), ("Vet", "£51,000", "Derby")]
    cards = "".join(f"<li><h3>{title}</h3><p class=pay>{pay}</p><p class=at>{town}</p>" for title, pay, town in rows)
    assert extract_jobs(f"<ul>{cards}</ul>", rules) == rows


def test_pattern_with_all_slots_may_shadow_place_fields(tmp_path):
    path = tmp_path / "team.lp"
    path.write_text("""kind(member). slot(name; phone; room). form(name, (capitalised, " ", capitalised)).
        shape(phone, "x[0-9]{3}"). shape(room, "R[0-9]"). anchor(entry, phone).
        pattern(entry, (name, phone, repeat(room, 0, 3))).""")
    assert mia.extract("<p>Front Desk, x101, R1, R2<p>Post Room, x102", kind=path) == [
        {"name": "Front Desk", "phone": "x101", "room": ["R1", "R2"], "url": None},
        {"name": "Post Room", "phone": "x102", "room": None, "url": None},
    ]


def test_documented_commands_run(rules, run_mia):
    Path("pages").mkdir()
    Path("pages/werk.html").write_text("<meta charset=utf-8>" + SITES["table"][0], encoding="utf-8")
    lines = "".join(re.findall(r"```sh\n(.*?)```", HOW_TO.read_text(encoding="utf-8"), re.DOTALL)).splitlines()
    tried, piped, saved = (run_mia(*shlex.split(line)[1:]) for line in lines)
    assert "salary    £31,000 - £35,000 per year" in tried.stdout
    assert [tuple(json.loads(line).values())[:3] for line in piped.stdout.splitlines()] == SITES["table"][1]
    with Path("jobs.csv").open(encoding="utf-8-sig") as file:
        assert [(row["title"], row["salary"], row["place"]) for row in csv.DictReader(file)] == SITES["table"][1]
    assert saved.returncode == 0


def test_documented_python_runs(rules):
    assert doctest.testfile(str(HOW_TO), module_relative=False, encoding="utf-8") == (0, 3)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('(sum(wage), " ", period)', '(sum(wage), " ", perod)', "job.lp:13: no rule says what perod is"),
        ("nearby(place, town)", "nearby(place, twon)", "job.lp:19: no rule says what twon is"),
        ("nearby(place, town)", "nearby(plaec, town)", "job.lp:19: there is no slot plaec"),
        ("required(title)", "required(title, place)", "job.lp:21: nothing reads required with 2 arguments"),
        ("pattern(offer, salary).", "pattern(offer, salary)", "job.lp:17: syntax error"),
        ("kind(job).", "", "job.lp: the file names no kind"),
    ],
)
def test_rule_error_has_file_line_and_cause(rules, right, wrong, message):
    rules.write_text(RULES.replace(right, wrong), encoding="utf-8")
    with pytest.raises(UsageError, match=re.escape(message)):
        mia.extract("<p>", kind="job.lp")


def test_edited_rule_file_is_reloaded(rules):
    page = "<li>Baker, SEK 310,000"
    assert extract_jobs(page, rules) == []
    rules.write_text(RULES.replace("CHF", "SEK"), encoding="utf-8")
    assert extract_jobs(page, rules) == [("Baker", "SEK 310,000", None)]


def test_rule_file_in_data_directory_registers_kind(home):
    (home / "knowledge").mkdir(parents=True)
    (home / "knowledge" / "job.lp").write_text(RULES, encoding="utf-8")
    assert extract_jobs(SITES["lines"][0], "Jobs") == SITES["lines"][1]


@pytest.fixture(scope="module")
def shared_rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "job.lp"
    path.write_text(RULES, encoding="utf-8")
    return path


MARKUP_FRAGMENTS = [
    "<li>",
    "<p>",
    "<br>",
    "<h3>",
    "</h3>",
    "<table><tr>",
    "<tr>",
    "<td>",
    "<th>",
    "<span>",
    "</span>",
    "<b>",
]
MARKUP_FRAGMENTS += ["£24,000", "Baker", "Leeds", "Location", ": ", ", ", " ", "(", " – "]


@given(html=st.lists(st.sampled_from(MARKUP_FRAGMENTS), max_size=50).map("".join))
def test_values_from_random_markup_occur_in_page_text(shared_rules, html):
    printed = re.sub(r"<[^>]*>|\s", "", html)
    for job in extract_jobs(html, shared_rules):
        assert job[0] and all(value.replace(" ", "") in printed for value in job if value)
