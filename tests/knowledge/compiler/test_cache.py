import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mia.config.errors import UsageError
from mia.extraction.addresses.finder import parse_address
from mia.extraction.addresses.models import CountryHints
from mia.extraction.addresses.validator import AddressValidator
from mia.extraction.patterns.matcher import PatternMatcher
from mia.knowledge.compiler.cache import get_knowledge_base, load_knowledge_base
from mia.knowledge.compiler.derivation import derive_knowledge_base
from mia.knowledge.compiler.patterns import SerializedRegex
from mia.knowledge.compiler.rule_files import RuleSet, list_rule_kinds

MANUAL = (Path(__file__).parents[3] / "docs" / "knowledge.md").read_text(encoding="utf-8")
HUNGARY_RULES, _, JOB_RULES = re.findall(r"```prolog\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def job_rules_path(home, tmp_path, monkeypatch):
    monkeypatch.setenv("MIA_CACHE", str(tmp_path / "cache"))
    (home / "knowledge").mkdir(parents=True)
    (home / "knowledge" / "job.lp").write_text(JOB_RULES, encoding="utf-8")
    return home / "knowledge" / "job.lp"


def get_pattern_names(knowledge):
    return [pattern.name for pattern in knowledge.patterns]


def test_removing_a_rule_changes_the_matches():
    def extract_streets(knowledge):
        text = "Löhrstraße 5, 56068 Koblenz; 500 Griswold, Detroit, MI 48226"
        return [
            address.street
            for address in PatternMatcher(knowledge).find_records(text, AddressValidator(knowledge, CountryHints()))
        ]

    rule = "uses(C, english, (plain_street_city_postcode; box_city_postcode)) :- postcode_last(C)."
    rules = RuleSet.from_kind("address")
    reduced_rules = replace(rules, files=tuple(replace(file, text=file.text.replace(rule, "")) for file in rules.files))
    assert extract_streets(get_knowledge_base()) == ["Löhrstraße 5", "500 Griswold"]
    assert extract_streets(derive_knowledge_base(reduced_rules)) == ["Löhrstraße 5"]


def test_user_rules_from_the_manual_add_a_country(home, monkeypatch, tmp_path):
    text = "Kossuth Lajos utca 12, 8237 Tihany"
    assert parse_address(text) is None
    rules_directory = tmp_path / "other" / "knowledge"
    rules_directory.mkdir(parents=True)
    (rules_directory / "Hungary.LP").write_text(HUNGARY_RULES, encoding="utf-16", newline="\r\n")
    monkeypatch.setenv("MIA_HOME", str(rules_directory.parent))
    address = parse_address(text)
    assert (address.street, address.city, address.country) == ("Kossuth Lajos utca 12", "Tihany", "HU")


def test_user_kind_loads_by_name_and_does_not_affect_addresses(job_rules_path):
    assert {"address", "job"} <= set(list_rule_kinds())
    assert get_pattern_names(get_knowledge_base("job")) == ["offer"]
    assert job_rules_path not in [file.path for file in RuleSet.from_kind("address").files]
    with pytest.raises(UsageError, match="no rules for the kind 'jobs'; known kinds: address"):
        get_knowledge_base("jobs")


def test_word_list_change_invalidates_cache(job_rules_path):
    job_rules_path.write_text(JOB_RULES + 'word_list(role, "roles.txt").', encoding="utf-8")
    for role in ("baker", "pilot"):
        job_rules_path.with_name("roles.txt").write_text(f"# trades\n\n{role}\n")
        assert PatternMatcher(load_knowledge_base(RuleSet.from_kind("job"))).find_records(
            f"{role} $30,000", lambda matches: matches[0]
        )


def test_corrupt_or_unwritable_cache_is_a_miss(job_rules_path, tmp_path, monkeypatch):
    load_knowledge_base(RuleSet.from_kind("job"))
    [cache_path] = (tmp_path / "cache" / "patterns").glob("*.msgpack")
    valid_content = cache_path.read_bytes()
    for corrupt_content in (b"", valid_content[:100], valid_content[:200] + b"xx" + valid_content[202:]):
        cache_path.write_bytes(corrupt_content)
        assert get_pattern_names(load_knowledge_base(RuleSet.from_kind("job"))) == ["offer"]
        assert cache_path.read_bytes() != corrupt_content
    monkeypatch.setenv("MIA_CACHE", str(job_rules_path))  # a file, so no directory can be created in it
    assert get_pattern_names(load_knowledge_base(RuleSet.from_kind("job"))) == ["offer"]


def test_concurrent_processes_compile_once(job_rules_path):
    code = """import sys
from mia.knowledge.compiler.cache import get_knowledge_base
print(len(get_knowledge_base("job").patterns), "clingo" in sys.modules)"""
    processes = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(process.communicate()[0] for process in processes) == ["1 False\n", "1 True\n"]
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 False\n"


def test_serialized_regex_rejects_other_pickles():
    with pytest.raises(pickle.UnpicklingError, match="not a regular expression"):
        SerializedRegex(pickle.dumps(print)).compiled  # noqa: B018
