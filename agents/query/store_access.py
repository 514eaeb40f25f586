"""The user agent's operations on the store and the topics. These functions run on the store's threads."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...config import limits
from ...extraction.page import get_site_host
from ...extraction.results import SiteWrapper
from ...knowledge.topics import load_topics, remove_topic, save_topic
from ...search.sources.base import EntrySiteSource
from ...search.urls import get_host, parse_user_url
from ...store.page_writer import PageSnapshot
from ...store.store import Route, Store
from ..jobs import (
    EditTopics,
    GetSourcePages,
    GetWrappers,
    Heartbeat,
    PageResult,
    SavePages,
    SourcePages,
    Topics,
    Wrappers,
)
from ..protocol import AgentStatus, Status, WrapperStatus
from ..xmpp.network import ROLES

_TOWN_MARKER = "anytownname"  # stands for {town}, and is valid in every part of a URL


class AgentState(NamedTuple):
    jid: str
    heartbeat: Heartbeat
    is_alive: bool


def save_pages(store: Store, request: SavePages, timestamp: float) -> bool:
    """Save the records, wrappers and verdicts. Return whether the results of any query may have changed."""
    for page in request.pages:
        if host := get_site_host(page.url):
            store.wrappers.record_verdicts(host, page.result.verdicts, request.kind)
            save_wrappers(store, page.result.learned)
    snapshots = [_build_snapshot(page, request.kind) for page in request.pages]
    observed_at = request.started_at or timestamp
    has_changed = bool(snapshots) and store.save_pages(snapshots, observed_at)
    has_changed |= store.remove_routes([Route(page.url, request.kind, page.source) for page in request.unlisted_pages])
    if request.failed_urls:
        has_changed |= store.record_failures(request.failed_urls, request.kind, observed_at)
    return has_changed


def _build_snapshot(page: PageResult, kind: str) -> PageSnapshot:
    result = page.result
    return PageSnapshot(page.url, page.source, result.records, kind, page.fetched_at, page.seed_url, result.details)


def load_source_pages(store: Store, request: GetSourcePages, sources: Sequence[str]) -> SourcePages:
    search = request.search
    hit_count = max(search.hit_count, limits.MIN_REVALIDATED_HITS)
    pages = store.find_source_pages(search.area, search.topic, search.kind, sources, hit_count, request.started_at)
    return SourcePages(tuple(pages))


def remove_replaced_entry_sites(store: Store, data_directory: Path) -> bool:
    """Remove the pages of entry sites that no topic lists any more. Return whether any record changed."""
    routes = store.list_routes(EntrySiteSource.name)
    if not routes:
        return False
    templates = {url for topic in load_topics(data_directory) for urls in topic.sites.values() for url in urls}
    entry_urls = list(filter(None, (parse_user_url(url.replace("{town}", _TOWN_MARKER)) for url in templates)))
    url_pattern = _compile_templates(entry_urls)
    host_pattern = _compile_templates(map(get_host, entry_urls))

    def is_listed(route: Route, seed_url: str) -> bool:
        """A store of version 1 has no seed URLs, so its pages are judged by their host."""
        if seed_url:
            return url_pattern.fullmatch(seed_url) is not None
        labels = get_host(route.url).split(".")
        return any(host_pattern.fullmatch(".".join(labels[index:])) for index in range(len(labels)))

    return store.remove_routes([route for route, seed_url in routes if not is_listed(route, seed_url)])


def _compile_templates(templates: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(re.escape(template).replace(_TOWN_MARKER, "[^/]+") for template in templates))


def save_wrappers(store: Store, wrappers: Iterable[SiteWrapper]) -> None:
    for wrapper in wrappers:
        store.wrappers.add_wrapper(wrapper)


def load_site_wrappers(store: Store, request: GetWrappers) -> Wrappers:
    return Wrappers(store.wrappers.get_host_wrappers(request.host, request.kind))


def edit_topics(data_directory: Path, request: EditTopics) -> Topics:
    if request.save:
        save_topic(data_directory, request.save)
    if request.remove:
        remove_topic(data_directory, request.remove)
    return Topics(tuple(load_topics(data_directory)))


def build_status(store: Store, states: list[AgentState]) -> Status:
    agents = [
        AgentStatus(jid, heartbeat.role, is_alive, heartbeat.active_count, heartbeat.completed_count)
        for jid, heartbeat, is_alive in states
        if heartbeat.role in ROLES
    ]
    wrappers = [
        WrapperStatus(row.host, row.template, row.origin, row.version, row.pages, row.ok, row.remarks)
        for row in store.wrappers.list_statuses()
    ]
    return Status(
        agents=tuple(sorted(agents, key=lambda agent: (ROLES.index(agent.role), agent.jid))),
        sources=tuple(source for state in states for source in state.heartbeat.sources),
        wrappers=tuple(wrappers),
        records=store.count_records(),
        demo=False,
    )
