"""Generated documents for the text learners. Each function in `TASKS` returns one document and its records."""

from html import escape
from random import Random

import mia

SYLLABLES = ("ba", "ko", "ri", "mu", "sel", "tan", "vor", "pi", "lun", "dex", "mar", "fo", "gil", "wen", "hul", "zo")
MONTHS = ("January", "March", "April", "June", "August", "October", "December")


def generate_word(random):
    return "".join(random.choices(SYLLABLES, k=3)).title()


def generate_name(random, min_words=1, max_words=3):
    return " ".join(generate_word(random) for _ in range(random.randint(min_words, max_words)))


def generate_prose(random, min_words=3, max_words=9):
    return generate_name(random, min_words, max_words).lower()


def generate_amount(random):
    integer_part = random.choice((random.randint(3, 99), random.randint(100, 999), random.randint(1000, 4000)))
    return f"{integer_part:,}.{random.randint(0, 99):02}"


def generate_time(random):
    return f"{random.randint(0, 23):02}:{random.randint(0, 59):02}:{random.randint(0, 59):02}"


def generate_order(random):
    """An e-mail from a template with optional lines."""
    record = {
        "customer": generate_name(random, 2, 3),
        "order": f"{generate_word(random)[:2].upper()}-{random.randint(1000, 999999)}",
        "total": generate_amount(random),
        "delivery": f"{random.randint(1, 28)} {random.choice(MONTHS)} 2026",
    }
    item_indices = range(random.randint(1, 4))
    items = "".join(
        f"  {random.randint(1, 4)} x {generate_name(random)}  ${generate_amount(random)}\n" for _ in item_indices
    )
    note = random.choice(("", f"Note: {generate_prose(random)}\n"))
    return (
        f"From: shop@example.org\nDate: {random.randint(1, 28)} {random.choice(MONTHS)} 2026\n"
        f"Subject: Your order\n\nDear {record['customer']},\n\nthank you for order {record['order']}.\n\n"
        f"{items}\n{note}Total: ${record['total']}\nIt will arrive on {record['delivery']}. Call us if it does not.\n"
    ), [record]


def generate_invitation(random):
    """A free-text e-mail with varying wording and sentence order."""
    record = {
        "speaker": generate_name(random, 2, 2),
        "time": f"{random.randint(1, 12)}:{random.choice(('00', '15', '30'))} {random.choice(('am', 'pm'))}",
        "room": f"{generate_word(random)} Hall {random.randint(100, 599)}",
    }
    sentences = [
        random.choice(("Our guest is Dr. {speaker}.", "Prof. {speaker} will speak.", "The talk is by Dr. {speaker}.")),
        random.choice(("We start at {time}.", "Doors open at {time}, so be early.", "Come at {time} sharp.")),
        random.choice(("We meet in {room}.", "It is held in {room} as usual.", "The place is {room}.")),
        f"Ask {generate_name(random, 2, 2)} about {generate_prose(random)}.",
    ]
    random.shuffle(sentences)
    return f"Hi all,\n\n{' '.join(sentences).format(**record)}\n\n{generate_word(random)}\n", [record]


def generate_ads(random):
    """Classified ads, one in each paragraph."""
    texts, records = [], []
    for _ in range(8):
        record = {
            "area": generate_name(random, 1, 2),
            "bedrooms": str(random.randint(1, 5)),
            "rent": str(random.randint(500, 2400)),
            "phone": f"(206) 555-01{random.randint(10, 99)}",
        }
        extras = random.sample(("D/W", "W/D", "pkg incl", "no pets", "2 ba", "upper flr", "900 sq ft", "view"), 3)
        texts.append(
            f"{record['area']} - {random.choice(('', 'Sunny ', 'Large '))}{record['bedrooms']}"
            f"{random.choice((' br', 'BR', ' BR'))} {', '.join(extras)}. ${record['rent']}"
            f"{random.choice(('.', '/mo.', ' + util.'))} {random.choice(('', 'Call '))}{record['phone']}"
        )
        records.append(record)
    return "\n\n".join(texts) + "\n", records


def generate_log(random):
    """A program's log, in which some entries have a stack trace."""
    lines, records = [], []
    for line_number in range(20):
        record = {
            "time": f"2026-03-{random.randint(1, 28):02} {generate_time(random)}",
            "level": random.choice(("INFO", "INFO", "WARN", "ERROR")),
            "module": ".".join(generate_prose(random, 1, 2).split()),
            "message": f"{generate_word(random)} {generate_prose(random, 1, 6)}"
            + random.choice(("", "", f" after {line_number} ms", ": done")),
        }
        lines.append("{time} {level} [{module}] {message}".format(**record))
        function = generate_word(random)
        if record["level"] == "ERROR":
            lines.append(f"    at {function}.run(line {line_number})")
        records.append(record)
    return "\n".join(lines) + "\n", records


def generate_access_log(random):
    """A web server's log, in which only some fields are labelled."""
    lines, records = [], []
    for _ in range(20):
        record = {
            "client": f"192.0.2.{random.randint(1, 254)}",
            "method": random.choice(("GET", "GET", "POST")),
            "path": "/" + "/".join(generate_prose(random, 1, 3).split()) + random.choice(("", ".html", "?page=2")),
            "status": random.choice(("200", "200", "404", "302")),
        }
        request = '"{method} {path} HTTP/1.1" {status}'.format(**record)
        lines.append(
            f"{record['client']} - - [04/Mar/2026:{generate_time(random)} +0000] {request} {random.randint(9, 9999)}"
        )
        records.append(record)
    return "\n".join(lines) + "\n", records


def generate_report(random):
    """A table in fixed columns, between a heading and a sum."""
    records = [
        {"item": generate_name(random), "stock": str(random.randint(0, 2000)), "price": generate_amount(random)}
        for _ in range(12)
    ]
    rows = "".join("{item:<34}{stock:>6}{price:>12}\n".format(**record) for record in records)
    heading = f"Stock in {random.choice(MONTHS)}\n\n{'Item':<34}{'Stock':>6}{'Price':>12}\n{'-' * 52}\n"
    return f"{heading}{rows}{'-' * 52}\nPrinted by {generate_word(random)}\n", records


def generate_preformatted_report(random):
    """The report in a page's <pre>."""
    text, records = generate_report(random)
    return f"<html><body><h1>Stock</h1><pre>{escape(text)}</pre><p>Updated daily</p></body></html>", records


def generate_cards(random):
    """Blocks of labelled lines, of which one may be missing."""
    records = [
        {
            "name": generate_name(random, 2, 3),
            "phone": f"555-01{random.randint(10, 99)}",
            "town": generate_name(random, 1, 2),
        }
        for _ in range(8)
    ]
    for record in random.sample(records[2:], 2):
        del record["phone"]
    blocks = ("".join(f"{slot.title()}: {value}\n" for slot, value in record.items()) for record in records)
    return "Members\n\n" + "\n".join(blocks), records


def generate_menu(random):
    """Dishes under headings: nested records."""
    lines, records = [], []
    for size in (2, *(random.randint(1, 4) for _ in range(3))):
        course = generate_name(random, 1, 2)
        lines.append(f"\n== {course} ==")
        for _ in range(size):
            records.append({"course": course, "dish": generate_name(random), "price": generate_amount(random)})
            lines.append("* {dish} ... ${price}".format(**records[-1]))
    return "Menu\n" + "\n".join(lines) + "\n", records


TASKS = {
    "orders": generate_order,
    "invitations": generate_invitation,
    "ads": generate_ads,
    "log": generate_log,
    "access_log": generate_access_log,
    "report": generate_report,
    "preformatted": generate_preformatted_report,
    "cards": generate_cards,
    "menu": generate_menu,
}
_SINGLE_RECORD_DOCUMENT_COUNTS = {"orders": 3, "invitations": 12}


def generate_examples(task, seed=0, record_count=None):
    """Return a few single-record documents, or one multi-record document. `record_count` limits the labels."""
    random = Random(seed)
    documents = [TASKS[task](random) for _ in range(_SINGLE_RECORD_DOCUMENT_COUNTS.get(task, 1))]
    if task in _SINGLE_RECORD_DOCUMENT_COUNTS or record_count is None:
        return [mia.Example(*document) for document in documents[:record_count]]
    return [mia.Example(text, rows[:record_count], complete=False) for text, rows in documents]


def learn_task_wrapper(task, learner="auto", seed=0, record_count=None):
    return mia.learn(generate_examples(task, seed, record_count), learner, plain_text=task != "preformatted")


def generate_test_examples(task):
    random = Random("unseen")
    return [mia.Example(*TASKS[task](random)) for _ in range(20 if task in _SINGLE_RECORD_DOCUMENT_COUNTS else 3)]
