"""Whether a wrapper extracts all records of a page: fill rates, missed rows, and pages that have no records."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import Protocol

from ...page import Page
from ...page.parser import Element
from ...page.siblings import SiblingRun
from ..example import Example, Program
from .candidate_scorer import CandidateScorer, create_scorers
from .column_scorer import ColumnScorer
from .profile import Profile
from .wrapper_output import WrapperOutput, get_qualified_row_key, get_row_key, quote_truncated, sample_evenly

MAX_SCORED_ROWS = 200
_MAX_REPORTED_PAGES = 5
_REFERENCE_ROW_COUNT = 4
_MIN_MEAN_SCORE_RATIO, _MIN_SCORE_RATIO = 0.8, 0.5
"""Of a missed row's slot scores to those of the extracted rows."""
_MIN_FORMAT_SIMILARITY = 0.6
_MAX_MESSAGE_LENGTH = 200
_NO_RESULTS_MESSAGE = re.compile(
    r"""\b(?:no|0|zero)\ (?:\w+\ ){0,2}?(?:results?|matches|hits|items|entries|records)\b
    | (?:^|sorry,?\ |there\ (?:are|were|is)\ (?:currently\ )?)(?:no|0)\ (?:\w+\ ){1,4}?
      (?:found|available|match\w*|yet|listed|scheduled|to\ (?:show|display)|in\ this|near|at\ (?:this|the))\b
    | \bthere\ (?:are|were)\ (?:currently\ )?no\ | \bnothing\ (?:was\ )?(?:found|match|here|to\ show)
    | \b(?:did|does|could|can)(?:\ ?not|n?['’]t)\ (?:match|find|return)\ any | \b(?:found|returned)\ (?:no|0)\b
    | \bis\ empty\b | \b(?:keine|0)\ (?:\w+\ )?(?:\w*ergebnisse|treffer|einträge|\w+\ gefunden) | \bnichts\ gefunden
    | \b(?:aucun|0)\ résultat | \baucune?\ \w+\ (?:trouvé|ne\ correspond) | \b(?:sin|0|no\ hay)\ resultados
    | \bno\ se\ (?:han\ )?encontr | \bnessun\ risultato | \b(?:geen|0)\ (?:\w*resultaten|\w+\ gevonden)
    | \bnenhum\ resultado""",
    re.IGNORECASE | re.VERBOSE,
)


class ProfiledProgram(Protocol):
    """The attributes of `Wrapper` that this module needs. `Wrapper` imports it through the verifier."""

    @property
    def program(self) -> Program: ...

    @property
    def profile(self) -> Profile: ...

    @property
    def slots(self) -> Mapping[str, bool]: ...


def describe_coverage(wrapper: ProfiledProgram, examples: Sequence[Example]) -> Iterator[str]:
    """Yield a sentence on the fill rates, and one on the missed rows of `examples` that were not rejected."""
    profile = wrapper.profile
    fill_rates = {
        name: profile.slots[name].filled_count / max(profile.row_count, 1) if name in profile.slots else 0
        for name in wrapper.slots
    }
    yield f"Filled: {format_fill_rates(fill_rates)}."
    slots = create_scorers(profile)
    if not (profile.is_list and slots):
        return
    missed_texts: list[str] = []
    for example in sample_evenly(examples, _MAX_REPORTED_PAGES):
        output = WrapperOutput(wrapper.program, example.page, profile.plain_text)
        excluded_row_keys = profile.excluded_row_keys if example.rejected else ()
        rows = find_missed_rows(output, slots, excluded_row_keys)
        missed_texts += map(output.finder.get_text, rows + find_doubtful_rows(output, slots, excluded_row_keys, rows))
    if missed_texts:
        yield f"{describe_left_out_rows(missed_texts)}. Label one if you want them."


def describe_left_out_rows(missed_texts: Sequence[str]) -> str:
    if len(missed_texts) > 1:
        subject = f"{len(missed_texts)} more rows look like records and were"
    else:
        subject = "1 more row looks like a record and was"
    return f"{subject} left out, such as {quote_truncated(missed_texts[0])}"


def format_fill_rates(fill_rates: Mapping[str, float]) -> str:
    """A rate below 1 is never rounded up to 100%."""
    return ", ".join(f"{name} {min(rate, 0.99) if rate < 1 else 1:.0%}" for name, rate in fill_rates.items())


def find_missed_rows(
    output: WrapperOutput, slots: Sequence[CandidateScorer], excluded_row_keys: Collection[str]
) -> list[Element]:
    """Return the unextracted peers of the rows in `output` that score about as high for `slots` as those rows."""
    peers = [peer for peer in output.unextracted_peers if get_row_key(peer) not in excluded_row_keys]
    if not peers:
        return []
    get_text, regions = output.finder.get_text, list(output.regions.values())
    reference_regions = sample_evenly(regions, _REFERENCE_ROW_COUNT)
    extracted_texts = {get_text(region[0]) for region in regions}
    min_length = min(map(len, extracted_texts)) / 3
    max_length = 4 * max(len(get_text(element)) for region in reference_regions for element in region) + 200
    peers = [
        peer
        for peer in peers
        if min_length <= len(get_text(peer)) <= max_length and get_text(peer) not in extracted_texts
    ]
    if not peers:
        return []
    required_slots = [slot for slot in slots if slot.is_required and not slot.is_shared] or slots
    scorer = ColumnScorer(output.finder)

    def score_region(slot: CandidateScorer, region: SiblingRun) -> float:
        entries = (entry for _, entry in scorer.iter_scored_candidates(slot, region))
        return max((entry.score - slot.score_known_content(entry.candidate.text) for entry in entries), default=0)

    @cache
    def get_reference_score(slot: CandidateScorer) -> float:
        return min(score_region(slot, region) for region in reference_regions) or 1

    def is_record(element: Element) -> bool:
        ratios = []
        for slot in required_slots:  # most peers fail on the first slots
            score = score_region(slot, (element,))
            ratios.append(score and min(score / get_reference_score(slot), 1))
            if ratios[-1] < _MIN_SCORE_RATIO:
                return False
        return fmean(ratios) >= _MIN_MEAN_SCORE_RATIO

    return list(filter(is_record, peers[:MAX_SCORED_ROWS]))


def find_doubtful_rows(
    output: WrapperOutput,
    slots: Sequence[CandidateScorer],
    excluded_row_keys: Collection[str],
    missed_rows: Collection[Element],
) -> list[Element]:
    """Return further unextracted rows with typical values: those in another list, or with only some of the slots."""
    if not (similar_rows := output.find_similar_rows()):
        return []
    get_text, heads = output.finder.get_text, output.heads
    known_texts = set(map(get_text, (*heads, *missed_rows)))
    excluded_keys = set(excluded_row_keys).difference(map(get_row_key, heads))
    doubtful_rows = []
    for element, row in similar_rows.items():
        if get_text(element) in known_texts or not set(missed_rows).isdisjoint(element.iterancestors()):
            continue
        if not excluded_keys.isdisjoint((get_row_key(element), get_qualified_row_key(element))):
            continue
        similarities = [slot.statistics.compute_format_similarity(row[slot.name]) for slot in slots if slot.name in row]
        if similarities and fmean(similarities) >= _MIN_FORMAT_SIMILARITY:
            doubtful_rows.append(element)
    return doubtful_rows


def has_no_results_message(page: Page, profile: Profile) -> bool:
    """Return whether `page` has a line of an example page without records, or a common message such as "No results"."""
    lines = [line for line in page.text.splitlines() if len(line) <= _MAX_MESSAGE_LENGTH]
    return not set(profile.empty_page_lines).isdisjoint(lines) or any(map(_NO_RESULTS_MESSAGE.search, lines))
