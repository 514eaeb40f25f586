"""One printing of an address, and what has been found out about it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..addresses.finder import Address
from ..page.segmentation import Segment
from ..page.text import Span
from ..records import Method, Row
from .phones import PhoneMatch


class NameMatch(NamedTuple):
    text: str
    start: int
    probability: float


@dataclass(slots=True, eq=False)
class Mention:
    address: Address
    method: Method
    block: Segment
    wrapper_slots: Row = field(default_factory=dict)
    """The slots that a wrapper read beside it."""
    in_sentence: bool = False
    name: NameMatch | None = None
    phone: PhoneMatch | None = None

    @property
    def own_span(self) -> Span:
        """What surely belongs to it: its row, or the text from its name to the end of its address."""
        if self.block.element is not None:
            return Span(self.block.start, self.block.end)
        return Span(min(self.name.start if self.name else self.address.start, self.address.start), self.address.end)

    def get_text_before(self, text: str, characters: int) -> str:
        """The text of its block before the address."""
        return text[max(self.block.start, self.address.start - characters) : self.address.start]

    def get_text_after(self, text: str, characters: int) -> str:
        """The text of its block after the address."""
        return text[self.address.end : min(self.block.end, self.address.end + characters)]
