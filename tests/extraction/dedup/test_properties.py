from hypothesis import given, settings
from hypothesis import strategies as st

from mia.extraction.dedup.blocking import compute_index_keys, compute_query_keys
from mia.extraction.dedup.clustering import cluster_by_address, cluster_records, deduplicate_records
from mia.extraction.dedup.keys import make_place_key
from mia.extraction.dedup.matcher import MatchLevel, match_addresses, match_records
from mia.extraction.dedup.merge import merge_records
from mia.extraction.dedup.streets import Similarity, compare_streets, parse_street
from mia.extraction.records import Place, Record

SEEDED = settings(max_examples=100)
STREET_TOKENS = ["12", "12a", "12-14", "N", "N.", "North", "Elm", "E.", "Elmwood", "St", "Trl", "1st", "/", "ö", "-"]
FIELD_VALUES = {
    "name": [None, "Kranich", "Kranich Apotheke", "Wolke"],
    "street": [None, "Uferstraße", "Uferstraße 17", "Uferstr. 17a", "Uferstraße 17-19", "Alte Uferstraße 19"],
    "unit": [None, None, "Haus 1", "Haus 2"],
    "postcode": [None, "56068", "56068", "56070"],
    "city": [None, "Koblenz", "Koblenz", "Bonn"],
    "phone": [None, "0261 987610", "0261 987620"],
    "website": [None, "https://kranich.example/"],
    "url": [None, "https://kranich.example/kontakt"],
    "role": [None, "registered_office"],
    "lat": [None, 50.35, 50.3501, 50.37],
    "precision": ["house", "town"],
}

street_lines = st.lists(st.sampled_from(STREET_TOKENS), max_size=5).map(" ".join) | st.text(max_size=20)
levels = st.sampled_from([MatchLevel.POSSIBLE, MatchLevel.CERTAIN])


def generate_place(rng):
    return Place(lon=7.59, **{field: rng.choice(values) for field, values in FIELD_VALUES.items()})


@st.composite
def place_lists(draw):
    rng = draw(st.randoms(use_true_random=True))
    return [generate_place(rng) for _ in range(draw(st.integers(1, 12)))]


def iter_key_pairs(places):
    keys = list(map(make_place_key, places))
    return ((first, second) for first in keys for second in keys)


@SEEDED
@given(street_lines, street_lines)
def test_street_comparison_is_reflexive_and_symmetric(first_line, second_line):
    first, second = parse_street(first_line), parse_street(second_line)
    assert compare_streets(first, second) is compare_streets(second, first)
    assert not first.words or compare_streets(first, first) is Similarity.EQUAL


@SEEDED
@given(place_lists())
def test_matching_is_symmetric(places):
    for first, second in iter_key_pairs(places):
        assert match_records(first, second) is match_records(second, first)
        assert match_addresses(first, second) is match_addresses(second, first)


@SEEDED
@given(place_lists())
def test_blocking_finds_every_match_between_addresses(places):
    for first, second in iter_key_pairs(places):
        if first.has_address and second.has_address and match_records(first, second):
            assert compute_query_keys(first) & compute_index_keys(second)


@SEEDED
@given(place_lists(), levels, st.randoms())
def test_clustering_is_independent_of_order(places, min_level, rng):
    shuffled = rng.sample(places, len(places))
    for cluster in (
        lambda items: cluster_records(items, make_place_key, min_level),
        lambda items: cluster_by_address(items, make_place_key),
    ):
        assert set(map(frozenset, cluster(shuffled))) == set(map(frozenset, cluster(places)))
        assert sum(map(len, cluster(places))) == len(places)


@SEEDED
@given(place_lists(), levels)
def test_deduplication_is_idempotent(places, min_level):
    records = deduplicate_records(list(map(Record, places)), min_level)
    assert deduplicate_records(records, min_level) == records
    assert deduplicate_records(records + records, min_level) == records


@SEEDED
@given(place_lists(), st.randoms())
def test_merging_is_idempotent_and_independent_of_order(places, rng):
    records = list(map(Record, places))
    merged = merge_records(records, priority=repr)
    assert merge_records(rng.sample(records, len(records)), priority=repr) == merged
    assert merge_records([merged, *records]) == merged
