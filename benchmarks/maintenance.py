#!/usr/bin/env python3
"""Measure how many small page mutations that break a wrapper are detected by `check`.

    maintenance.py CORPUS [--verbose]

Each site's wrapper is learned from its first page, and its second page is mutated.
"""

import json
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from statistics import mean

import lxml.html
from score import read_labels, template_sites, value_f1

import mia
from mia.extraction.page import Page


def get_value_elements(matches, slot):
    spans = [match.spans[slot][0] for match in matches if len(match.spans.get(slot, ())) == 1]
    return [span.element for span in spans if not span.attribute and not span.start]


def restyle_element(element):
    element.attrib.clear()
    element.tag = "font" if element.tag not in ("td", "tr") else element.tag


def restyle_one_slot(matches, slots):
    for element in get_value_elements(matches, slots[-1]):
        restyle_element(element)


def displace_one_slot(matches, slots):
    """Replace the text of the first slot's element, and move the value to a new sibling."""
    for element in get_value_elements(matches, slots[0]):
        new_element = lxml.html.Element("font")
        new_element.text, element.text = element.text, "+ Save (0)"
        new_element.extend(list(element))
        element.addnext(new_element)


def swap_two_slots(matches, slots):
    for pair in list(combinations(slots, 2))[:1]:
        for match in matches:
            elements = [element for slot in pair for element in get_value_elements([match], slot)]
            texts = ["".join(element.itertext()) for element in elements]
            for element, text in zip(elements, texts[::-1], strict=True):
                element[:], element.text = [], text


def restyle_later_rows(matches, _):
    for match in matches[1:]:
        restyle_element(match.containers[0])


MUTATIONS = (restyle_one_slot, displace_one_slot, swap_two_slots, restyle_later_rows)


def mutate_page(wrapper, source, mutation):
    page = Page(source)
    matches = wrapper.program.matches(page)
    mutation(
        matches, [slot for slot in wrapper.slots if 2 * len(get_value_elements(matches, slot)) > len(matches)] or [""]
    )
    return Page.from_source(page.root)


def main(corpus, verbose):
    detections = defaultdict(list)
    for directory in template_sites(corpus):
        (training_page, training_label), (test_page, label), *_ = read_labels(directory)
        wrapper = mia.learn([mia.Example(training_page, training_label["records"])], "bfoil")
        baseline_f1 = value_f1(wrapper, test_page, label)
        if baseline_f1 < 0.9:
            continue
        for mutation in MUTATIONS:
            page = mutate_page(wrapper, test_page, mutation)
            if value_f1(wrapper, page, label) < baseline_f1 - 0.05:
                detections[mutation.__name__].append(not wrapper.check(page).ok)
                if verbose and not detections[mutation.__name__][-1]:
                    print(f"undetected: {mutation.__name__} {directory.name}", flush=True)
    for name, cases in detections.items():
        print(json.dumps({"change": name, "breaks": len(cases), "noticed": round(mean(cases), 3)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--verbose" in sys.argv)
