"""Looks up the user's and the shipped topics together. The user's take precedence."""

from pathlib import Path

from .shipped import index_keywords, load_shipped_topics, make_keyword_keys
from .topic import FREE_TEXT, Topic, find_topic_by_name, make_topic_key
from .user_file import load_user_topics


class TopicCatalog:
    def __init__(self, user_topics: dict[str, Topic]) -> None:
        self._shipped = load_shipped_topics()
        self._user_topics = user_topics
        self._user_names_by_keyword = index_keywords(user_topics.values())
        self._overrides = {make_topic_key(name): topic for name, topic in user_topics.items()}

    def list_topics(self) -> list[Topic]:
        shipped_topics = (topic for topic in self._shipped.topics.list_topics() if not self._get_override(topic))
        return [*self._user_topics.values(), *shipped_topics]

    def get_topic(self, shipped_name: str) -> Topic:
        """Return the shipped topic `shipped_name`, or the user's topic that overrides it."""
        topic = self._shipped.topics.get_topic(shipped_name)
        return self._get_override(topic) or topic

    def find_topic(self, text: str, is_exact: bool = False) -> Topic | None:
        """Return the topic or brand that has `text` as its name or keyword. `is_exact` excludes inflected forms."""
        if named := find_topic_by_name(text, self._user_topics.values()):
            return named
        keys = make_keyword_keys(text)[: 1 if is_exact else None]
        if keys[0] in self._shipped.topics.encoded_topics:
            return self.get_topic(keys[0])
        for key in keys[:2]:
            if user_name := self._user_names_by_keyword.get(key):
                return self._user_topics[user_name]
        if brand := self._shipped.brands.get(keys[0]):
            parent = self.get_topic(brand.topic_name)
            return Topic(brand.name, {FREE_TEXT: (brand.name,)}, parent.osm, parent.sites, parent.link)
        for key in keys:
            if (topic := self._shipped.topics.find_by_keyword(key)) and not self._get_override(topic):
                return topic
        return self._user_topics.get(self._user_names_by_keyword.get(keys[-1], ""))

    def find_attribute(self, text: str, is_exact: bool = False) -> Topic | None:
        keys = make_keyword_keys(text)[: 1 if is_exact else None]
        return next(filter(None, map(self._shipped.attributes.find_by_keyword, keys)), None)

    def find_catch_all(self, kind: str) -> Topic | None:
        """Return the topic that selects every record of `kind`."""
        topics = (*self._user_topics.values(), *map(self.get_topic, self._shipped.catch_all_names))
        return next((topic for topic in topics if topic.all and topic.kind == kind), None)

    def _get_override(self, shipped_topic: Topic) -> Topic | None:
        return self._overrides.get(make_topic_key(shipped_topic.name))


def load_catalog(data_directory: Path) -> TopicCatalog:
    return TopicCatalog(load_user_topics(data_directory))


def load_topics(data_directory: Path) -> list[Topic]:
    """Return all topics, sorted by name. A user topic overrides the shipped topic of the same name."""
    return sorted(load_catalog(data_directory).list_topics(), key=lambda topic: make_topic_key(topic.name))
