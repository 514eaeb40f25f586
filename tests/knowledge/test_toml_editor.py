import re
import tomllib

from hypothesis import given
from hypothesis import strategies as st

from mia.knowledge.toml_editor import replace_table

DOCUMENT = """# comment 1
inline = { osm = ["a"], words = { en = ["a"] } }  # comment 2
root.words.en = ["a"]

# comment 3
[dotted]  # comment 4
words.en = [
  "a",  # comment 5
  # comment 6
  "b#not a comment",
]
osm = ['a']  # comment 7
words.de = ["a"]  # comment 8

# comment 9
[nested]
osm = ["a"]
[nested.words]  # comment 10
en = ["a"]
# comment 11
[other]
[nested.sites]
en = ["a"]  # comment 12"""

VALUES = st.lists(st.sampled_from(["a", "b", '"#\n']), max_size=2)
GROUPS = st.dictionaries(st.sampled_from(["en", "de", "*"]), VALUES, min_size=1)
TABLES = st.fixed_dictionaries({}, optional={"words": GROUPS, "osm": VALUES, "sites": GROUPS})
NAMES = st.sampled_from(["inline", "root", "dotted", "nested", "other", "new name"])


@given(st.lists(st.tuples(NAMES, st.none() | TABLES), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_edits_change_one_table_and_preserve_every_comment(edits, newline):
    text, expected = DOCUMENT.replace("\n", newline), tomllib.loads(DOCUMENT)
    for name, table in edits:
        if table is not None:
            expected[name] = table
        elif expected.pop(name, None) is None:
            continue
        text = replace_table(text, name, table)
    assert tomllib.loads(text) == expected
    assert sorted(map(int, re.findall(r"# comment (\d+)", text))) == list(range(1, 13))
    assert text.count("#not") == str(expected).count("#not")
