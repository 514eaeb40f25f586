"""Score the question parser, for a user in Koblenz, on model-written questions with their expected readings.

    python benchmarks/question_parsing.py [development] [held_out]

A line of `questions/*.txt` is `question|topic or free text|details`. A reading is right only if every part is.
"""

import sys
from datetime import datetime
from pathlib import Path

from mia.agents.protocol import Query
from mia.agents.query.interpretation import build_interpretation
from mia.agents.query.resolver import resolve_query
from mia.config.errors import UsageError
from mia.config.settings import load_settings
from mia.extraction.events.periods import parse_period
from mia.knowledge.gazetteer import resolve_location

DIRECTORY = Path(__file__).with_name("questions")
NOW = datetime(2027, 6, 2, 12)
MAX_CENTRE_DISTANCE_KM = 15


def find_errors(line: str, settings) -> list[str]:
    """Return the parts of the reading that differ from those in `line`."""
    question, subject, details_text = line.split("|")
    details = [detail.partition("=")[::2] for detail in details_text.split(";") if detail]
    values = dict(details)
    try:
        resolved = resolve_query(Query(question, near="Koblenz"), settings)
    except UsageError as error:
        return [str(error)]
    reading = build_interpretation(resolved)
    expected_centre = resolve_location(values.get("near", "Koblenz")).point
    checks = {
        "subject": (reading.topic or reading.words) == subject,
        "name": reading.topic is None or reading.words == values.get("name"),
        "attributes": set(reading.attributes) == {value for key, value in details if key == "with"},
        "open": reading.open_now == ("open" in values),
        "when": parse_period(reading.when, NOW) == parse_period(values.get("when"), NOW),
        "kind": resolved.query.kind == values.get("kind", resolved.query.kind),
        "km": abs(resolved.area.radius_km - float(values.get("km", settings.query.radius_km))) < 0.01,
        "near": resolved.area.centre.point.distance_km(expected_centre) < MAX_CENTRE_DISTANCE_KM,
    }
    return [f"{part} in {reading.summary!r}" for part, is_right in checks.items() if not is_right]


def score_questions(name: str) -> tuple[int, dict[str, list[str]]]:
    """Return the number of questions in the set `name`, and the errors by line."""
    settings = load_settings(None)
    lines = (DIRECTORY / f"{name}.txt").read_text("utf-8").splitlines()
    return len(lines), {line: errors for line in lines if (errors := find_errors(line, settings))}


def main() -> None:
    for name in sys.argv[1:] or ("development", "held_out"):
        question_count, errors_by_line = score_questions(name)
        print(f"{name}: {question_count - len(errors_by_line)} of {question_count}")
        for line, errors in errors_by_line.items():
            print(f"  {line}: {'; '.join(errors)}")


if __name__ == "__main__":
    main()
