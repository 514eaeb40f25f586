"""Web search engines. They receive the topic and the town, never coordinates."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import msgspec
from babel.languages import get_official_languages

from ...knowledge.geo import Area
from ...knowledge.topics import Topic
from ..crawl import SourceStream
from ..http.client import HttpResponse
from ..policies import MIN_PROMISING_RANK, create_policy
from ..sites import Seed
from ..urls import canonicalize_url
from .base import Service, ServiceError

MAX_RESULT_FETCHES = 6
_MAX_TOPIC_WORDS = 40  # Brave rejects queries of more than 50 words or 400 characters
_MAX_TOPIC_CHARACTERS = 320

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"

_BRAVE_LANGUAGES = frozenset(
    "ar bg bn ca cs da de en es et fi fr he hi hr hu is it ko lt lv ms nb nl pl ro ru sk sl sr sv th tr uk vi".split()  # noqa: SIM905
)
_BRAVE_LANGUAGES_BY_COUNTRY = {
    "BR": "pt-br",
    "PT": "pt-pt",
    "CN": "zh-hans",
    "TW": "zh-hant",
    "HK": "zh-hant",
    "NO": "nb",
}
"""Brave rejects a `search_lang` outside its own list, which deviates from ISO 639."""


class _SearchResult(msgspec.Struct):
    url: str | None = None


class _SearchResults(msgspec.Struct):
    results: list[_SearchResult]
    unresponsive_engines: list[Any] = []

    @property
    def urls(self) -> list[str]:
        return [url for result in self.results if result.url and (url := canonicalize_url(result.url))]


class SearchEngine(Service[list[str]]):
    max_result_pages: ClassVar[int]

    @abstractmethod
    async def fetch_result_urls(self, terms: str, country: str, page_index: int) -> list[str]:
        """Return the URLs on one page of results for `terms` in `country`. `page_index` starts at 0."""

    async def stream_items(self, topic: Topic, area: Area) -> SourceStream:
        """Yield a seed for each result, until a page of results has no new URL."""
        if not area.centre.town:
            raise ServiceError("no town is near enough to name in a search")
        terms = _build_search_terms(topic, area)
        policy = create_policy(topic, area, MIN_PROMISING_RANK)
        seen_urls: set[str] = set()
        for page_index in range(self.max_result_pages):
            urls = await self.fetch_result_urls(terms, area.centre.country or "", page_index)
            new_urls = [url for url in dict.fromkeys(urls) if url not in seen_urls]
            if not new_urls:
                return
            seen_urls.update(new_urls)
            for url in new_urls:
                yield Seed(url, self.name, policy, MAX_RESULT_FETCHES)


class Searxng(SearchEngine):
    name = "SearXNG"
    max_result_pages = 3
    status_hints: ClassVar[Mapping[int, str]] = {
        403: "add json to search.formats in its settings.yml",
        429: "put this machine on its limiter's pass list",
    }

    async def fetch_result_urls(self, terms: str, country: str, page_index: int) -> list[str]:
        return await self.send_query({"q": terms, "format": "json", "pageno": page_index + 1}, "search")

    def parse_body(self, body: bytes) -> list[str]:
        response = msgspec.json.decode(body, type=_SearchResults)
        if response.unresponsive_engines and not response.results:
            raise ServiceError("its upstream engines do not respond")
        return response.urls


class _BraveResponse(msgspec.Struct):
    web: _SearchResults | None = None


class Brave(SearchEngine):
    name = "Brave"
    max_result_pages = 1  # each request is billed
    status_hints: ClassVar[Mapping[int, str]] = {
        **dict.fromkeys((401, 403, 422), "check services.brave_key"),
        **dict.fromkeys((402, 429), "your plan's limit is reached"),
    }

    async def fetch_result_urls(self, terms: str, country: str, page_index: int) -> list[str]:
        language = _get_language(country)
        search_language = _BRAVE_LANGUAGES_BY_COUNTRY.get(country, language if language in _BRAVE_LANGUAGES else "en")
        return await self.send_query(
            {
                "q": terms,
                "count": 20,
                "offset": page_index,
                "country": "ALL",
                "search_lang": search_language,
                "result_filter": "web",
            }
        )

    def parse_body(self, body: bytes) -> list[str]:
        web_results = msgspec.json.decode(body, type=_BraveResponse).web
        return web_results.urls if web_results else []

    def get_backoff_seconds(self, response: HttpResponse) -> float:
        """A 429 `response` lists the remaining requests and reset time of the per-second and the monthly quota."""
        remaining_counts = re.findall(r"\d{1,9}", response.headers.get("x-ratelimit-remaining", ""))
        reset_times = re.findall(r"\d{1,9}", response.headers.get("x-ratelimit-reset", ""))
        backoffs = [int(reset) for count, reset in zip(remaining_counts, reset_times, strict=False) if not int(count)]
        return max(backoffs) if backoffs and response.status == 429 else super().get_backoff_seconds(response)


def _get_language(country: str) -> str:
    """Return the code of the most widely spoken official language of `country`."""
    return next(iter(get_official_languages(country, de_facto=True)), "en").partition("_")[0]


def _build_search_terms(topic: Topic, area: Area) -> str:
    """Return the topic's phrases, in the country's language if possible, and the town, without SearXNG's operators."""
    words: list[str] = []
    for phrase in topic.list_search_phrases(_get_language(area.centre.country or "")):
        phrase_words = re.findall(r"\w[\w'&.-]*", phrase)[:_MAX_TOPIC_WORDS]
        extended_words = [*words, "OR", *phrase_words] if words else phrase_words
        if len(extended_words) <= _MAX_TOPIC_WORDS and len(" ".join(extended_words)) <= _MAX_TOPIC_CHARACTERS:
            words = extended_words
    return " ".join(words + re.findall(r"\w[\w'.-]*", area.centre.town or ""))
