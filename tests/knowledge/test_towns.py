from mia.knowledge.towns import (
    TOWNS_PATH,
    find_countries_with_town,
    find_toponym,
    find_towns,
    is_toponym_prefix,
    make_town_key,
)


def test_town_lookup_ignores_spelling_variants():
    assert find_countries_with_town("Koblenz") == ("de", "ch")
    assert find_countries_with_town("MUNCHEN") == find_countries_with_town("München") == ("de",)
    assert "fr" in find_countries_with_town("St Malo") == find_countries_with_town("Saint-Malo")


def test_unknown_name_has_no_countries():
    assert [find_countries_with_town(word) for word in ("", "Koblen", "Warenkorb", "\U0001f600", "\u9fa5")] == [()] * 5


def test_towns_have_a_size_and_a_coarse_position():
    largest = find_towns("Koblenz")[0]
    assert (largest.country, largest.size_class, largest.point.lat, largest.point.lon) == ("de", 6, 50.5, 7.5)


def test_names_in_local_scripts_regions_and_countries():
    assert find_toponym(make_town_key("Львів")).town_sizes == {"ua": 6}
    assert "jp" in find_toponym(make_town_key("仙台市")).town_sizes
    assert "br" in find_toponym(make_town_key("Santa Catarina")).region_countries
    assert find_toponym(make_town_key("Türkiye")).country == "tr"
    assert is_toponym_prefix("new")
    assert not is_toponym_prefix("warenkorb")


def test_every_sampled_line_of_the_file_is_found():
    keys = [line.partition("\t")[0] for line in TOWNS_PATH.read_text(encoding="utf-8").splitlines()[1:]]
    assert all(map(find_toponym, [*keys[::97], keys[-1]]))
