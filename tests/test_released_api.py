"""The names and parameters that the 0.1.0 manual shows. Programs rely on them, so they keep their paths."""

import inspect
from pkgutil import resolve_name

import pytest

import mia

MEMBERS_BY_PATH = {
    "mia": ["Example", "MiaError", "Place", "Wrapper", "expand", "extract", "learn", "learn_unlabelled", "suggest"],
    "mia:Wrapper": ["check", "extract", "load", "repair", "save", "sharpened", "show"],
    "mia.config.settings": ["load_settings"],
    "mia.extraction.classifier.model": ["address_probability", "holds_address"],
    "mia.extraction.engine": ["read_page"],
    "mia.extraction.hours.finder": ["find_hours"],
    "mia.extraction.hours.status": ["opening_status"],
    "mia.extraction.page": ["Page"],
    "mia.extraction.records": ["Place", "Record"],
    "mia.extraction.records:Record": ["context", "place"],
    "mia.extraction.structured.places": ["has_structured_places", "structured_places"],
    "mia.extraction.structured.syntaxes": ["schema_items"],
    "mia.extraction.wrappers.dom.placing": ["locate"],
    "mia.extraction.wrappers.evaluation": ["evaluate"],
    "mia.knowledge.build_towns": ["main"],
    "mia.search.crawl": ["Budget"],
    "mia.search.finds": ["Document"],
    "mia.search.policies": ["Policy"],
    "mia.search.policies:Policy": ["rank"],
    "mia.search.searcher": ["Searcher"],
    "mia.search.searcher:Searcher": ["crawl"],
    "mia.search.sites": ["Seed"],
}
PARAMETERS_BY_PATH = {
    "mia:Example": ["page", "records", "complete", "url", "rejected"],
    "mia:Wrapper.check": ["page", "url"],
    "mia:Wrapper.extract": ["page", "url"],
    "mia:Wrapper.repair": ["pages", "without"],
    "mia:Wrapper.sharpened": ["pages"],
    "mia:extract": ["page", "url", "kind"],
    "mia:learn": ["examples", "learner", "plain_text", "types", "selectors"],
    "mia:learn_unlabelled": ["pages", "records"],
    "mia.extraction.wrappers.dom.bfoil:learn": ["task", "consistent"],
    "mia.search.crawl:Budget": ["fetches", "seconds"],
    "mia.search.sites:Seed": ["url", "source", "policy", "named"],
}


@pytest.mark.parametrize(("path", "members"), MEMBERS_BY_PATH.items(), ids=MEMBERS_BY_PATH)
def test_documented_members_exist(path, members):
    owner = resolve_name(path)
    assert [member for member in members if not hasattr(owner, member)] == []


@pytest.mark.parametrize(("path", "parameters"), PARAMETERS_BY_PATH.items(), ids=PARAMETERS_BY_PATH)
def test_documented_parameters_keep_names_and_order(path, parameters):
    signature = inspect.signature(resolve_name(path))
    assert [name for name in signature.parameters if name in parameters] == parameters


def test_wrapper_and_verdict_have_documented_fields():
    page = "<ul><li><a>Saw</a></li><li><a>Awl</a></li></ul>"
    rows = [{"tool": "Saw"}, {"tool": "Awl"}]
    wrapper = mia.learn([mia.Example(page, rows)])
    assert (wrapper.learner, bool(wrapper.why), bool(wrapper.repaired)) == ("bfoil", True, False)
    verdict = wrapper.check(page)
    assert (verdict.ok, list(verdict.rows), verdict.fill) == (True, rows, {"tool": 1})
    assert [*verdict.reasons, *verdict.spoiled, *verdict.left_out] == []
