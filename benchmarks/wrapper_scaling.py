#!/usr/bin/env python3
"""CPU time and memory of learning and applying a wrapper on long lists. The largest page has 5,000 records and 5 MB."""

import json
import random
import resource
import time

import mia

WORDS = "amber birch cedar dune elm fern granite heron iris juniper kite larch maple north oak pine".split()  # noqa: SIM905
ROW_MARKUP = {
    "cards": '<div class="card"><h3><a href="/{n}">{name}</a></h3><i class="price">{price}</i><p>{text}</p></div>',
    "table": "<tr><td>{name}</td><td>{price}</td><td>{text}</td></tr>",
    "siblings": "<h3>{name}</h3><p>Price: {price}</p><p>{text}</p>",
    "one node": "{name} | {price} | {text}<br>",
}


def render_list(markup, count):
    rng = random.Random(count)
    records = [
        {"name": f"Shop {n}", "price": f"${rng.randrange(9)}", "text": " ".join(rng.choices(WORDS, k=170))}
        for n in range(count)
    ]
    rows = "".join(markup.format(n=n, **record) for n, record in enumerate(records))
    return f"<table>{rows}</table>" if "<tr>" in markup else f"<div id='list'>{rows}</div>", records


def measure_scaling(markup, count, example_count):
    page, records = render_list(markup, count)
    start = time.process_time()
    wrapper = mia.learn([mia.Example(page, records[:example_count], complete=example_count is None)])
    learned = time.process_time()
    is_correct = wrapper.extract(page) == records
    return {
        "records": count,
        "given": example_count or count,
        "page_mb": round(len(page) / 1e6, 1),
        "learn_s": round(learned - start, 2),
        "apply_s": round(time.process_time() - learned, 2),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "right": is_correct,
    }


if __name__ == "__main__":
    for layout, markup in ROW_MARKUP.items():
        for count, example_count in ((500, None), (5000, None), (5000, 2)):
            print(json.dumps({"layout": layout} | measure_scaling(markup, count, example_count)), flush=True)
