"""A reference interpreter for the clauses: it tests every node, and each predicate is an XPath expression."""

import re

from mia.extraction.page.tokens import clean_text
from mia.extraction.wrappers.dom.tdom import RECORD_TEXT

NON_BLANK = "[normalize-space() and normalize-space() != ':']"


def get_words(nodes, path):
    return [word for node in nodes for value in node.xpath(path) for word in value.split()]


def get_css_names(nodes):
    return [f".{name}" for name in get_words(nodes, "@class")] + [f"#{name}" for name in get_words(nodes, "@id")]


def get_selectors(nodes):
    return [node.tag + name for node in nodes for name in ["", *get_css_names([node])]]


def to_labels(texts):
    return [re.sub(r"\d+([.,]\d+)*", "N", " ".join(text.split())) for text in texts]


def get_position(node, record):
    preceding = node.xpath(f"preceding-sibling::{node.tag}")
    return 1 + len([item for item in preceding if item in record] if record[1:] and node in record else preceding)


def get_tokens(node):
    return re.findall(r"\d+|[^\W\d_]+|\S", " ".join(node.itertext()))


PREDICATE_SEMANTICS = {
    "tag": lambda node, _: [node.tag],
    "class": lambda node, _: get_words([node], "@class"),
    "id": lambda node, _: to_labels(node.xpath("@id")),
    "within": lambda node, _: get_css_names(node.xpath("ancestor::*")),
    "holds": lambda node, _: get_selectors(node.xpath("descendant::*")),
    "attribute": lambda node, _: [*node.keys(), *map("=".join, node.items())],
    "left_brother": lambda node, _: get_selectors(node.xpath("preceding-sibling::*[1]")) or ["none"],
    "right_brother": lambda node, _: get_selectors(node.xpath("following-sibling::*[1]")) or ["none"],
    "position": lambda node, record: [str(get_position(node, record))],
    "position_from_end": lambda node, _: [str(1 + len(node.xpath(f"following-sibling::{node.tag}")))],
    "depth": lambda node, record: [
        str(n) for n, ancestor in enumerate([node, *node.iterancestors()]) if ancestor in record
    ],
    "predecessor": lambda node, _: to_labels(node.xpath(f"preceding::text(){NON_BLANK}[1]")),
    "successor": lambda node, _: to_labels(node.xpath(f"following::text(){NON_BLANK}[1]")),
    "opens_with": lambda node, _: to_labels(
        node.xpath(f"self::*[descendant::text(){NON_BLANK}[2]]/descendant::text(){NON_BLANK}[1]")
    ),
    "first_token": lambda node, _: get_tokens(node)[:1],
    "last_token": lambda node, _: get_tokens(node)[-1:],
}


def is_satisfied(literal, node, record):
    subject = node.xpath(f"ancestor-or-self::*[{literal.level + 1}]")
    subject = [item for item in subject if item not in record[0].iterancestors()]
    values = {literal.value.replace("(s):", suffix) for suffix in ("(s):", ":", "s:")}
    facts = PREDICATE_SEMANTICS[literal.predicate](subject[0], record) if subject else ()
    return values.isdisjoint(facts) == literal.negated


def find_nodes(rule, record):
    """Return the nodes of `record`, a list of elements, that satisfy the body of `rule`."""
    nodes = (
        record[:1]
        if rule.source == RECORD_TEXT
        else [n for container in record for n in container.xpath("descendant-or-self::*")]
    )
    results = [node for node in nodes if all(is_satisfied(literal, node, record) for literal in rule.body)]
    return [node for node in results if any(node in record[0].xpath(path) for path in rule.paths)] or results


def extract_rows(program, page):
    heads = (
        {node for rule in program.records for node in find_nodes(rule, [page.root])} if program.records else {page.root}
    )
    heads = [node for node in page.root.iter() if node in heads]
    heads = [node for node in heads if program.scope in get_css_names(node.xpath("ancestor::*"))] or heads
    results = [extract_row(program, region) for region in program.container_spec.iter_regions(heads)]
    return [item for item in results if len(item) >= program.min_filled_slots]


def extract_row(program, region):
    results = {}
    for slot in program.slots:
        texts = [
            (rule, region.get_content(node, rule.source))
            for rule in slot.rules
            for node in find_nodes(rule, region.elements)
        ]
        values = [
            value
            for rule, text in texts
            for start, end in rule.cut.find_parts(text)
            if (value := clean_text(text[start:end]))
        ]
        if values:
            results[slot.name] = values if slot.is_list else values[0]
    return results
