"""Check the OpenStreetMap tags of the shipped topics and attributes against id-tagging-schema.

npm pack @openstreetmap/id-tagging-schema && tar xzf openstreetmap-id-tagging-schema-*.tgz
python benchmarks/topic_tags.py package/dist
"""

import json
import sys
from pathlib import Path

from mia.knowledge.topics.shipped import load_shipped_topics


def load_schema_tags(directory: Path) -> set[str]:
    """Return each `key=value` and `key=*` that a preset or a field of the schema has."""
    tags = set()
    for preset in json.loads((directory / "presets.json").read_text("utf-8")).values():
        tags.update(f"{key}={value}" for key, value in (preset["tags"] | preset.get("addTags", {})).items())
    for field in json.loads((directory / "fields.json").read_text("utf-8")).values():
        options = field.get("options", [])
        for key in field.get("keys") or [field.get("key", "")]:
            if field["type"] == "multiCombo":  # the options are suffixes of the key, as in `diet:vegan`
                tags.update(f"{key}{option}={value}" for option in options for value in ("yes", "only"))
            else:
                is_check = field["type"].lower().endswith("check")
                tags.update(f"{key}={value}" for value in (*options, "*", *(("yes", "no") if is_check else ())))
    return tags


def main() -> None:
    schema_tags = load_schema_tags(Path(sys.argv[1]))
    shipped = load_shipped_topics()
    topics = [*shipped.topics.list_topics(), *shipped.attributes.list_topics()]
    conditions = (condition for topic in topics for selector in topic.osm_selectors for condition in selector)
    tags = {tag for condition in conditions for tag in condition.tag_terms}
    print(f"{len(tags & schema_tags)} of {len(tags)} tags are in the schema")
    for tag in sorted(tags - schema_tags):
        print(f"not in the schema: {tag}")


if __name__ == "__main__":
    main()
