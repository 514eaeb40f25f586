"""The survey's own examples (Kushmerick and Thomas 2003)."""

import pytest

import mia
from mia.config.errors import UsageError

CODES = [("Congo", "242"), ("Egypt", "20"), ("Belize", "501"), ("Spain", "34")]
OTHER_CODES = [("Ireland", "353"), ("Costa Rica", "506"), ("Canada", "1")]


def render_country_codes(codes, head="", row="<B>{}</B> <I>{}</I><BR>\n", tail=""):
    """Figure 1."""
    rows = "".join(row.format(*pair) for pair in codes)
    page = f"<HTML><TITLE>Some Country Codes</TITLE><BODY>\n{head}{rows}{tail}</BODY></HTML>"
    return page, [{"country": country, "code": code} for country, code in codes]


def learn_and_verify_codes(learner, **layout):
    wrapper = mia.learn([mia.Example(*render_country_codes(CODES, **layout))], learner)
    page, records = render_country_codes(OTHER_CODES, **layout)
    assert wrapper.extract(page) == records
    return wrapper


def test_lr_finds_the_delimiters_of_figure_1():
    assert learn_and_verify_codes("lr").show() == "country: left '⟨b⟩', right '⟨/b⟩'\ncode: left '⟨i⟩', right '⟨/i⟩'"


@pytest.mark.parametrize("learner", ["hlrt", "oclr", "hoclrt", "nlr", "nhlrt", "softmealy", "stalker", "whisk"])
def test_expressive_classes_extract_figure_1(learner):
    assert learn_and_verify_codes(learner).learner == learner


def test_bold_heading_requires_head_and_tail():
    layout = {"head": "<B>Country code list</B><P>\n", "tail": "<HR><B>End</B> <I>2003</I>"}
    with pytest.raises(UsageError, match="lr cannot express"):
        learn_and_verify_codes("lr", **layout)
    for learner in ("hlrt", "hoclrt", "nhlrt"):
        assert learn_and_verify_codes(learner, **layout).show().startswith("head ")


def test_bold_text_between_rows_requires_opening_delimiter():
    row = "<HR>{1}. <B>{0}</B> <I>{1}</I> {1}. <B>More</B>\n"
    with pytest.raises(UsageError, match="lr cannot express"):
        learn_and_verify_codes("lr", row=row.replace("<HR>", ""))
    assert "open " in learn_and_verify_codes("oclr", row=row).show()


def render_table_of_contents(chapters):
    page = "".join(
        f"<h2>{chapter}</h2>{''.join(f'<p>{part}</p>' for part in parts)}" for chapter, parts in chapters.items()
    )
    return page, [{"chapter": chapter, "section": part} for chapter, parts in chapters.items() for part in parts]


@pytest.mark.parametrize("learner", ["nlr", "nhlrt", "stalker"])
def test_nested_classes_extract_table_of_contents(learner):
    book = {"Roots": ["Soil", "Water"], "Stems": ["Bark"], "Leaves": ["Light", "Air", "Fall"]}
    page, records = render_table_of_contents({"Fish": ["Gills"], "Birds of prey": ["Wings", "Nests and eggs"]})
    assert mia.learn([mia.Example(*render_table_of_contents(book))], learner).extract(page) == records


def test_whisk_extracts_apartment_ads():
    ad = "Capitol Hill- 1 br twnhme. D/W W/D. Pkg incl $675. 3BR upper flr no gar. $995. (206) 999-9999"
    example = mia.Example(ad, [{"bedrooms": "1", "price": "675"}, {"bedrooms": "3", "price": "995"}])
    other = mia.Example(
        "Ballard- 2 ba, 3 br, 900 sq ft $1250 or best offer. Pets $50", [{"bedrooms": "3", "price": "1250"}]
    )
    wrapper = mia.learn([example, other], "whisk", plain_text=True)
    assert wrapper.extract("Fremont- 2 BR flat, view. $1100. 4br house w/ yard $2300. (206) 555-0100") == [
        {"bedrooms": "2", "price": "1100"},
        {"bedrooms": "4", "price": "2300"},
    ]
    assert "(<Digit>) 'br' * '$' (<Number>)" in wrapper.show()


def render_seminar(start, end, posted):
    return f"Topic: Parsing\nTime: {start} - {end} pm\nPosted at {posted} by the office\n", [{"start": start}]


@pytest.mark.parametrize("learner", ["bwi", "whisk", "hmm", "srv", "rapier", "lp2", "crf"])
def test_extracts_seminar_start_time(learner):
    times = [("2:00", "3:00", "9:15"), ("11:30", "12:45", "10:02"), ("4:15", "5:00", "8:40"), ("10:45", "1:30", "7:55")]
    wrapper = mia.learn([mia.Example(*render_seminar(*values)) for values in times], learner, plain_text=True)
    text, records = render_seminar("3:20", "4:10", "6:05")
    assert wrapper.extract(text) == records
