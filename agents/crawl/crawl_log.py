"""What one search has learned about pages and hosts, so that revalidation fetches nothing twice."""

from dataclasses import dataclass, field

from ...extraction.page import get_site_host
from ...extraction.records import Place
from ...search.finds import Document, ServiceRecords, Skipped
from ...search.http.errors import is_transient_error

_NOT_A_FAILURE = ("duplicate", "budget spent", "out of time")


@dataclass
class CrawlLog:
    settled_urls: set[str] = field(default_factory=set)
    """The pages whose current records were saved, and those that no longer exist."""
    failure_reasons: dict[str, str] = field(default_factory=dict)
    """By URL."""
    service_replies: list[ServiceRecords] = field(default_factory=list)
    owners_by_host: dict[str | None, Place] = field(default_factory=dict)
    _is_real_page: dict[str | bytes, bool] = field(default_factory=dict)
    """By the URL and by the digest of each processed page. A page's body may differ with each request."""
    _down_hosts: set[str | None] = field(default_factory=set)

    def add_document(self, document: Document, failure_reason: str | None, is_dead_end: bool = False) -> None:
        """`is_dead_end`: it has neither records nor links, like a maintenance notice in any language."""
        host = get_site_host(document.url)
        self._down_hosts.discard(host)
        self._is_real_page[document.url] = self._is_real_page[document.digest] = not (failure_reason or is_dead_end)
        if document.owner:
            self.owners_by_host[host] = document.owner
        if failure_reason:
            self.failure_reasons[document.url] = failure_reason
        else:
            self.settled_urls.add(document.url)

    def add_skipped(self, skipped: Skipped) -> None:
        if skipped.gone:
            self.settled_urls.add(skipped.url)
        elif skipped.reason not in _NOT_A_FAILURE:
            self.failure_reasons[skipped.url] = skipped.reason
            if is_transient_error(skipped.reason) and not skipped.reason.startswith("HTTP 5"):
                self._down_hosts.add(get_site_host(skipped.url))

    def add_service_reply(self, reply: ServiceRecords) -> None:
        self.service_replies.append(reply)
        self.settled_urls.update(record.place.url for record in reply.records if record.place.url)

    def has_processed(self, document: Document) -> bool:
        return document.url in self._is_real_page or document.digest in self._is_real_page

    def is_real_page(self, document: Document) -> bool:
        """Whether `document` was processed and is a page of its site to which another page may have moved."""
        return self._is_real_page.get(document.url, self._is_real_page.get(document.digest, False))

    def is_host_down(self, url: str) -> bool:
        """Whether the last request to the host of `url` got no response, or was told to pause."""
        return get_site_host(url) in self._down_hosts
