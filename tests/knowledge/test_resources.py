from mia.knowledge.resources import LEXICON_DIRECTORY, load_lexicon, load_lexicon_directory


def test_every_lexicon_file_loads_once():
    names = [
        path.relative_to(LEXICON_DIRECTORY).with_suffix("").as_posix() for path in LEXICON_DIRECTORY.rglob("*.toml")
    ]
    assert "structured" in names
    for name in names:
        assert load_lexicon(name)
        assert load_lexicon(name) is load_lexicon(name)


def test_directory_is_keyed_and_sorted_by_stem():
    lexicons = load_lexicon_directory("hours")
    assert list(lexicons) == sorted(lexicons)
    assert {"de", "en", "fr", "nl"} <= set(lexicons)
    assert lexicons["de"] is load_lexicon("hours/de")
