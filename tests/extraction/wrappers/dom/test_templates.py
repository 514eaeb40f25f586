import pytest

import mia
from tests.extraction.wrappers.dom.templates import TEMPLATES, make_shops, render_page

LEARNERS = ["t-wrapper", "bfoil"]
REQUIRE_ALL_ROWS = {"advertisements"}
REQUIRE_TWO_ROWS = REQUIRE_ALL_ROWS | {"featured_first", "a_line_each"}


def assert_template_is_learned(template, learner, labelled):
    html, records = TEMPLATES[template](make_shops())
    wrapper = mia.learn([mia.Example(html, records[labelled], complete=labelled == slice(None))], learner)
    wrapper = mia.Wrapper.from_json(wrapper.to_json())
    for test_html, expected in ((html, records), TEMPLATES[template](make_shops(20, 13))):
        assert wrapper.extract(test_html) == expected, wrapper.show()
    assert wrapper.extract(render_page("<p>Nothing matches your search.</p>")) == [], wrapper.show()


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("template", TEMPLATES)
def test_learning_from_all_records(template, learner):
    assert_template_is_learned(template, learner, slice(None))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("template", sorted(TEMPLATES.keys() - REQUIRE_ALL_ROWS))
def test_learning_from_first_two_records(template, learner):
    assert_template_is_learned(template, learner, slice(2))


@pytest.mark.parametrize("template", sorted(TEMPLATES.keys() - REQUIRE_ALL_ROWS))
def test_learning_from_every_third_record(template):
    assert_template_is_learned(template, "t-wrapper", slice(None, None, 3))


@pytest.mark.parametrize("labelled", [0, 3])
@pytest.mark.parametrize("template", sorted(TEMPLATES.keys() - REQUIRE_TWO_ROWS))
def test_learning_from_one_record(template, labelled):
    assert_template_is_learned(template, "t-wrapper", slice(labelled, labelled + 1))
