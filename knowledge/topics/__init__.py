"""Query topics: shipped, user-defined and free-text."""

from .catalog import TopicCatalog, load_catalog, load_topics
from .finder import adapt_topic_to_kind, find_topic, matches_link_text, suggest_spelling
from .topic import ANYTHING, FREE_TEXT, Topic, find_topic_by_name
from .user_file import load_user_topics, remove_topic, save_topic

__all__ = [
    "ANYTHING",
    "FREE_TEXT",
    "Topic",
    "TopicCatalog",
    "adapt_topic_to_kind",
    "find_topic",
    "find_topic_by_name",
    "load_catalog",
    "load_topics",
    "load_user_topics",
    "matches_link_text",
    "remove_topic",
    "save_topic",
    "suggest_spelling",
]
