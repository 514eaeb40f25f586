"""Reads and edits `topics.toml` in the data directory."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...config.errors import MiaError, UsageError
from ...config.files import read_text, write_atomically
from .shipped import load_shipped_topics
from .topic import Topic, find_topic_by_name, make_topic_key
from .validation import iter_ineffective_settings, validate_topic

_FILE_NAME = "topics.toml"


def load_user_topics(data_directory: Path) -> dict[str, Topic]:
    """Return the topics in the user's file, keyed by name."""
    path = data_directory / _FILE_NAME
    if not path.exists():
        return {}
    text = read_text(path)
    try:
        return {name: _parse_topic_table(name, table) for name, table in tomllib.loads(text).items()}
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from error


def save_topic(data_directory: Path, topic: Topic) -> None:
    """Add `topic` to the user's file, or replace the topic of the same name.

    Raise UsageError if a setting can have no effect, or if the name differs from another only in accents or
    punctuation, which queries ignore.
    """
    topic = validate_topic(replace(topic, is_shipped=False))
    if reason := next(iter_ineffective_settings(topic), None):
        raise UsageError(f"topic {topic.name!r}: {reason}")
    user_topics = load_user_topics(data_directory).values()
    topics = [*user_topics, *load_shipped_topics().topics.list_topics()]
    if not find_topic_by_name(topic.name, topics):
        for other in topics:
            if make_topic_key(other.name) == make_topic_key(topic.name):
                raise UsageError(
                    f"the name {topic.name!r} collides with the topic {other.name!r}, since queries ignore accents "
                    "and punctuation; edit that topic or choose another name"
                )
    table = msgspec.json.decode(msgspec.json.encode(topic))
    del table["name"]
    replaced = find_topic_by_name(topic.name, user_topics)
    _write_table(data_directory, replaced.name if replaced else topic.name, table)


def remove_topic(data_directory: Path, name: str) -> None:
    """Remove the user topic `name`. A shipped topic that it overrode applies again."""
    if topic := find_topic_by_name(name, load_user_topics(data_directory).values()):
        _write_table(data_directory, topic.name, None)
    elif find_topic_by_name(name, load_shipped_topics().topics.list_topics()):
        raise UsageError(f"{name!r} ships with MIA: it can be changed, not removed")
    else:
        raise UsageError(f"no topic {name!r}")


def _parse_topic_table(name: str, table: Any) -> Topic:
    try:
        topic = msgspec.convert(table | {"name": name} if isinstance(table, dict) else table, Topic)
    except msgspec.ValidationError as error:
        raise UsageError(f"topic {name!r}: {str(error).replace('$.', '')}") from error
    if topic.is_shipped:
        raise UsageError(f"topic {name!r}: `is_shipped` is set by MIA; remove it")
    return validate_topic(topic)


def _write_table(directory: Path, name: str, table: dict[str, Any] | None) -> None:
    from ..toml_editor import replace_table  # keeps tomlkit out of start-up

    path = directory / _FILE_NAME
    try:
        text = replace_table(read_text(path) if path.exists() else "", name, table)
        write_atomically(path, text.encode(), private=False)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    except OSError as error:
        raise MiaError(f"cannot write {path}: {error.strerror}") from error
