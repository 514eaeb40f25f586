import pytest

from mia.config.errors import UsageError
from mia.knowledge.osm_tags import describe_osm_tags, is_point_of_interest
from mia.knowledge.text_terms import TextTerms
from mia.knowledge.topics import Topic, find_topic, load_topics, remove_topic, save_topic
from mia.knowledge.topics.shipped import load_shipped_topics
from mia.knowledge.topics.validation import iter_ineffective_settings, validate_topic


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("pharmacies", "pharmacy"),
        ("APOTHEKEN in der Nähe", "pharmacy"),
        ("nearest pharmacy near me", "pharmacy"),
        ("Backerei", "bakery"),
        ("Cafés", "cafe"),
        ("Zahnärzte", "dentist"),
        ("gas stations", "fuel"),
        ("alles", "anything"),
        ("kite repair", "kite repair"),
    ],
)
def test_find_topic_matches_names_and_keywords(query, name, home):
    assert find_topic(query, home).name == name


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("pharmacy", "Stadtapotheke", True),
        ("pharmacy", "Löwen-Apotheken", True),
        ("pharmacy", "Apothekenstraße 5", False),
        ("pharmacy", "Bäckerei an der Apotheke", False),
        ("pharmacy", "amenity=cafe Alte Apotheke", False),
        ("pharmacy", "amenity=pharmacy Kranich", True),
        ("bar", "Barbara's Zum Bär", False),
        ("bar", "Harbour Bar", True),
        ("doctor", "Hausarztpraxis Uferblick", True),
        ("doctor", "Zahnarztpraxis Perlweg", False),
        ("beach", "Harbour Plaza", False),
        ("public bath", "Terms of use", False),
        ("bank", "Datenbank", False),
        ("bank", "Volksbank", True),
        ("thai restaurant", "amenity=restaurant cuisine=thai;lao", True),
        ("thai restaurant", "Thai massage", False),
    ],
)
def test_matching_text_has_the_topics_index_keys(query, text, expected, home):
    topic = find_topic(query, home)
    assert topic.matches(text) is expected
    assert not expected or any(keys <= TextTerms.from_text(text).index_keys for keys in topic.index_keys)


def test_shipped_topics_are_complete_and_consistent(home):
    shipped = load_shipped_topics()
    topics = load_topics(home)
    assert len(topics) >= 250
    assert {brand.topic_name for brand in shipped.brands.values()} <= {topic.name for topic in topics}
    for topic in (*topics, *shipped.attributes.list_topics()):
        assert (topic.name, list(topic.words)) == (topic.name, ["en", "de", "fr", "es", "it", "nl", "pt", "pl"])
        assert list(iter_ineffective_settings(validate_topic(topic))) == []
        for selector in topic.osm_selectors if topic in topics else ():
            tags = {condition.key: (*condition.values, "yes")[0] for condition in selector if not condition.is_negated}
            assert topic.matches_osm_tags(tags)
            assert (
                is_point_of_interest({"amenity": "restaurant"} | tags if "cuisine" in tags else tags) or "atm" in tags
            )


@pytest.mark.parametrize(
    ("query", "tag_text", "expected"),
    [
        ("mosque", "amenity=place_of_worship,religion=muslim", True),
        ("mosque", "amenity=place_of_worship,religion=christian", False),
        ("mosque", "amenity=grave_yard,religion=muslim", False),
        ("church", "amenity=place_of_worship,religion=muslim,building=church", False),
        ("Bahnhof", "railway=station", True),
        ("Bahnhof", "railway=station,station=subway", False),
        ("Bahnhof", "highway=bus_stop,name=Bahnhof", False),
        ("Toilette", "amenity=toilets", True),
        ("playground", "leisure=playground,access=private", False),
        ("playground", "leisure=playground,access=customers", True),
        ("vegan restaurant", "amenity=restaurant,diet:vegan=only", True),
        ("vegan restaurant", "amenity=restaurant,diet:vegan=no", False),
        ("vegan restaurant", "shop=bakery,diet:vegan=yes", False),
        ("thai restaurant", "amenity=restaurant,cuisine=lao; thai", True),
        ("thai restaurant", "amenity=restaurant,name=Thai Orchid", True),
        ("wheelchair accessible toilets", "amenity=toilets,wheelchair=yes", True),
        ("wheelchair accessible toilets", "amenity=toilets,wheelchair=no", False),
        ("Sparkasse", "amenity=bank,name=Stadtsparkasse Koblenz", True),
        ("Sparkasse", "amenity=bank,name=Volksbank", False),
        ("Sparkasse", "highway=bus_stop,name=Sparkasse", False),
        ("Sparkasse ATM", "amenity=atm,operator=Sparkasse Koblenz", True),
        ("Hotel Post", "tourism=hotel,name=Hotel Post", True),
        ("kite repair", "craft=sailmaker,name=Kite Repair", True),
        ("kite repair", "highway=residential,name=Kite Repair Road", False),
    ],
)
def test_sources_and_store_agree_on_an_object(query, tag_text, expected, home):
    topic, tags = find_topic(query, home), dict(tag.split("=") for tag in tag_text.split(","))
    terms = TextTerms.from_text(describe_osm_tags(tags))
    assert topic.matches_osm_tags(tags) is expected
    assert not is_point_of_interest(tags) or topic.matches_terms(terms) is expected
    for part in (topic, *topic.filters) if expected else ():
        assert any(keys <= terms.index_keys for keys in part.index_keys)


def test_selector_with_access_condition_includes_private_objects():
    topic = Topic("private pools", osm=("leisure=swimming_pool + access=private",))
    assert topic.matches_osm_tags({"leisure": "swimming_pool", "access": "private"})


def test_sources_get_all_words_of_a_user_topic(home):
    save_topic(home, Topic("kites", {"en": ("kite shop", "kite store"), "de": ("Drachenladen",)}))
    topic = find_topic("kites", home)
    assert topic.name_phrases == ("kite shop", "kite store", "Drachenladen")
    assert topic.list_search_phrases("de") == ("Drachenladen", "kite shop", "kite store")
    assert find_topic("vegan bakery", home).list_search_phrases("de") == ("vegan Bäckerei",)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"unless": ("balloon",)}, "contains none of the topic's words"),
        ({"unless": ("kite",)}, "`unless` excludes it"),
        ({"osm": ("name=Kite",)}, "`name` is not matched as a tag"),
        ({"osm": ("shop=kite + shop!=*",)}, "both requires and excludes"),
        ({"osm": ("shop!=kite",)}, "only excludes"),
        ({"osm": ("shop=" + "|".join("abcdefghijklmnopqrstuvwxyz"),)}, "up to 20"),
        ({"sites": {"Qqzzxx": ("https://example.org/",)}}, "a country code or a known town"),
        ({"kind": "event", "link": {"*": "https://example.org/"}}, "only when no place is open"),
        ({"kind": "recipe"}, "no rules for that kind"),
    ],
)
def test_save_refuses_a_setting_without_effect(settings, reason, home):
    with pytest.raises(UsageError, match=reason):
        save_topic(home, Topic("kite", **settings))


def test_user_topic_overrides_builtin_until_removed(home):
    user_topic = Topic("Pharmacy", {"it": ("farmacia",)}, sites={"IT": ("https://example.org/{town}",)})
    save_topic(home, user_topic)
    assert find_topic("farmacia", home) == user_topic
    remove_topic(home, "pharmacy")
    assert find_topic("pharmacy", home).osm
    with pytest.raises(UsageError, match="ships with MIA"):
        remove_topic(home, "pharmacy")


@pytest.mark.parametrize("text", ["[a", "[a]\nword = 1", '[a]\nosm = ["x\\"]"]', '[a]\nlink.DE = "javascript:x"'])
def test_invalid_topics_file_error_names_the_file(text, tmp_path):
    (tmp_path / "topics.toml").write_text(text)
    with pytest.raises(UsageError, match=r"topics\.toml"):
        load_topics(tmp_path)


@pytest.mark.parametrize("name", ["cheese-shop", "Cheese  Shop", "chéese shop!", "Café"])
def test_save_rejects_a_name_that_collides_with_another_topic(name, tmp_path):
    save_topic(tmp_path, Topic("cheese shop", {"de": ("Käserei",)}))
    expected = load_topics(tmp_path)
    with pytest.raises(UsageError, match="collides with the topic"):
        save_topic(tmp_path, Topic(name))
    with pytest.raises(UsageError, match="no topic"):
        remove_topic(tmp_path, name)
    assert load_topics(tmp_path) == expected


def test_colliding_names_in_the_file_are_all_loaded_and_edited_separately(tmp_path):
    (tmp_path / "topics.toml").write_text('["cheese shop"]\nosm = ["shop=cheese"]\n[cheese-shop]\n')
    save_topic(tmp_path, Topic("cheese-shop", osm=("shop=dairy",)))
    assert find_topic("cheese shop", tmp_path).osm == ("shop=cheese",)
    assert find_topic("cheese-shop", tmp_path).osm == ("shop=dairy",)


def test_a_plural_name_does_not_shadow_a_shipped_topic(tmp_path):
    save_topic(tmp_path, Topic("cafes"))
    assert [find_topic(name, tmp_path).name for name in ("cafe", "cafes")] == ["cafe", "cafes"]


def test_save_and_remove_preserve_the_rest_of_the_file(tmp_path):
    path, text = tmp_path / "topics.toml", "# my topics\n[cheese]  # for trips\nwords.de = [ 'Käserei' ]  # checked\n"
    path.write_text(text, "utf-8")
    save_topic(tmp_path, Topic("wine", osm=("shop=wine",)))
    remove_topic(tmp_path, "wine")
    save_topic(tmp_path, Topic("cheese", {"de": ("Käserei",)}, osm=("shop=cheese",)))
    assert path.read_text("utf-8").startswith(text)
    assert find_topic("cheese", tmp_path).osm == ("shop=cheese",)
