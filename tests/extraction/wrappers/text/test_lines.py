import mia


def learn_line_wrapper(text, records, **options):
    return mia.learn([mia.Example(text, records, complete=False, **options)], "lines", plain_text=True)


def extract_column(wrapper, text, slot):
    return [row.get(slot) for row in wrapper.extract(text)]


LOGINS = """\
Jan  4 06:31:17 web01 sshd[2290]: Failed password for admin from 203.0.113.9 port 52113
Jan  4 06:31:40 web01 sshd[2295]: Accepted password for deploy from 198.51.100.4 port 40022
Jan  4 06:32:02 web01 sshd[2301]: Failed password for root from 203.0.113.77 port 1022
Jan 14 07:00:19 db02 sshd[99]: Accepted password for backup from 192.0.2.1 port 6000
Feb 14 07:00:41 db02 sshd[99]: Failed password for j.doe from 192.0.2.1 port 6000
Feb 14 07:01:09 mail sshd[99]: Failed password for invalid user test from 2001:db8::1 port 6001
"""


def test_excludes_skipped_lines_and_generalises_host_names():
    labels = [("Jan 4 06:31:17", "admin", "203.0.113.9"), ("Jan 4 06:32:02", "root", "203.0.113.77")]
    wrapper = learn_line_wrapper(
        LOGINS, [dict(zip(("time", "user", "address"), values, strict=True)) for values in labels]
    )
    assert wrapper.extract(LOGINS)[2:] == [
        {"time": "Feb 14 07:00:41", "user": "j.doe", "address": "192.0.2.1"},
        {"time": "Feb 14 07:01:09", "user": "invalid user test", "address": "2001:db8::1"},
    ]


def test_excludes_rejected_lines():
    labels = [{"user": "admin", "address": "203.0.113.9"}]
    wrapper = learn_line_wrapper(LOGINS, labels, rejected=[{"user": "deploy"}])
    assert extract_column(wrapper, LOGINS, "user") == ["admin", "root", "j.doe", "invalid user test"]


def test_counts_fields_and_allows_empty_values():
    text = "id;name;town;stock;note\n1;Saw;Bonn;4;\n2;Big awl;Bad Ems;12;sharp\n3;Nail;;7;x\n4;Axe;Ulm;;y\n"
    wrapper = learn_line_wrapper(text, [{"name": "Saw", "stock": "4"}, {"name": "Big awl", "stock": "12"}])
    assert wrapper.extract(text)[2:] == [{"name": "Nail", "stock": "7"}, {"name": "Axe"}]


def test_splits_list_slot_at_separator():
    text = "Soup: leek, potato, salt\nToast: bread\nSalad: kale, lemon juice\n"
    wrapper = learn_line_wrapper(
        text, [{"dish": "Soup", "parts": ["leek", "potato", "salt"]}, {"dish": "Toast", "parts": ["bread"]}]
    )
    assert extract_column(wrapper, text, "parts")[2] == ["kale", "lemon juice"]


def test_fallback_matches_line_with_missing_value():
    text = (
        "SALE: 2014 Honda Civic, 82,000 miles, one owner. $7,900 obo. Call 555-0141.\n"
        "SALE: 2009 Ford F-150, runs great, 143,500 miles. Asking $5,200. 555-0177 evenings.\n"
    )
    slots = ("year", "car", "miles", "price", "phone")
    labels = [
        ("2014", "Honda Civic", "82,000", "7,900", "555-0141"),
        ("2009", "Ford F-150", "143,500", "5,200", "555-0177"),
    ]
    wrapper = learn_line_wrapper(text, [dict(zip(slots, values, strict=True)) for values in labels])
    assert wrapper.extract("SALE: 2001 VW Golf, needs work, $800. 555-0190") == [
        {"year": "2001", "car": "VW Golf", "price": "800", "phone": "555-0190"}
    ]


def test_extracts_multiline_value():
    def render_letter(address):
        return f"Note:\r\nFragile\r\n\r\nBill to:\r\n{address}\r\n\r\nRegards\r\n"

    addresses = ["1 High St\r\nLeeds", "22 Rue Haute\r\n75001 Paris\r\nFrance"]
    wrapper = mia.learn(
        [mia.Example(render_letter(address), [{"to": address}]) for address in addresses], "lines", plain_text=True
    )
    assert wrapper.extract(render_letter("PO Box 9\r\nUlm")) == [{"to": "PO Box 9 Ulm"}]


def test_extracts_from_script_without_spaces():
    text = "姓名：甲乙丙 编号：101\n姓名：丁戊 编号：202\n姓名：己庚辛壬 编号：303\n"
    wrapper = learn_line_wrapper(text, [{"name": "甲乙丙", "number": "101"}, {"name": "丁戊", "number": "202"}])
    assert wrapper.extract(text)[2] == {"name": "己庚辛壬", "number": "303"}
