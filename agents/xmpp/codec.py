"""Converts between envelopes and XMPP messages: JSON, a FIPA performative, a signature, and parts for long bodies.

Only messages to and from other processes pass through it.
"""

import hmac
from collections.abc import Callable, Iterator
from compression import zstd
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Union

import msgspec
from cachetools import FIFOCache
from msgspec.structs import replace
from spade.message import Message

from ...config import limits
from ...config.errors import BusyError, MiaError, UsageError
from .. import jobs, protocol
from ..jobs import Classify, ExtractPage, PagePayload, ScanPage
from ..protocol import Body, Problem
from .network import Network

Performative = Literal[
    "request", "query-ref", "subscribe", "cancel", "agree", "inform", "refuse", "failure", "not-understood"
]  # fmt: skip
REPLY_PERFORMATIVES = frozenset({"agree", "inform", "refuse", "failure", "not-understood"})

_BODY_TYPES = [
    body_type for body_type in Body.__subclasses__() if body_type.__module__ in (protocol.__name__, jobs.__name__)
]
_DECODER: Any = msgspec.json.Decoder(Union[*_BODY_TYPES])
_MAX_INCOMPLETE_BODIES = 256


@dataclass(frozen=True)
class Envelope:
    sender: str
    performative: str
    thread: str
    body: Body
    is_trusted: bool
    """The sender is one of MIA's agents: it runs in this process, or its signature is valid."""


class NotUnderstoodError(UsageError):
    """The message is not part of the protocol."""


def encode_body(body: Body) -> str:
    """Return `body` as JSON that is valid XML text, with its page compressed."""
    text = msgspec.json.encode(_transform_page_bytes(body, partial(zstd.compress, level=1))).decode()
    return text.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")  # valid in JSON, but not in XML


def encode_messages(network: Network, recipient: str, envelope: Envelope) -> Iterator[Message]:
    """Yield one signed message, or several parts if the body could exceed a server's stanza limit."""
    text = encode_body(envelope.body)
    if len(text) > limits.MAX_MESSAGE_CHARACTERS:
        raise UsageError(f"the message is larger than the limit of {limits.MAX_MESSAGE_CHARACTERS // limits.MB} MB")
    part_length = limits.MAX_MESSAGE_PART_CHARACTERS
    offsets = range(0, len(text), part_length)
    for part_number, offset in enumerate(offsets, 1):
        metadata = {"performative": envelope.performative, "ontology": "mia", "language": "json"}
        if len(offsets) > 1:
            metadata["part"] = f"{part_number}/{len(offsets)}"
        message = Message(recipient, envelope.sender, text[offset : offset + part_length], envelope.thread, metadata)
        message.set_metadata("signature", _compute_signature(network, message))
        yield message


def is_signed(network: Network, message: Message) -> bool:
    signature = message.get_metadata("signature") or ""
    return hmac.compare_digest(signature.encode(), _compute_signature(network, message).encode())


def _compute_signature(network: Network, message: Message) -> str:
    metadata = [message.get_metadata(key) or "" for key in ("performative", "part")]
    return network.compute_signature(
        message.sender.bare, message.to.bare, message.thread or "", *metadata, message.body or ""
    )


def _transform_page_bytes(body: Body, transform: Callable[[bytes], bytes]) -> Body:
    """Apply `transform` to the bytes of the page in `body`, if it has one."""
    match body:
        case PagePayload(document):
            return PagePayload(replace(document, body=transform(document.body)))
        case Classify() | ExtractPage() | ScanPage():
            return replace(body, page=_transform_page_bytes(body.page, transform))
    return body


class Reassembler:
    """Joins the parts of long bodies, which arrive in order. A body with a missing part is dropped and resent."""

    def __init__(self) -> None:
        self._parts: FIFOCache[tuple[str, str, bool], list[str]] = FIFOCache(_MAX_INCOMPLETE_BODIES)

    def add_message(self, message: Message, is_trusted: bool) -> Envelope | None:
        """Return the envelope if `message` is its last part."""
        sender = message.sender.bare
        thread = message.thread or ""
        text = self._join_parts((sender, thread, is_trusted), message.get_metadata("part") or "1/1", message.body or "")
        if text is None:
            return None
        try:
            body = _DECODER.decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            raise NotUnderstoodError(f"the body is not one of MIA's JSON types: {error}") from error
        if is_trusted:  # an untrusted page could be a decompression bomb, and no agent accepts one
            body = _transform_page_bytes(body, zstd.decompress)
        return Envelope(sender, message.get_metadata("performative") or "", thread, body, is_trusted)

    def _join_parts(self, key: tuple[str, str, bool], part_label: str, text: str) -> str | None:
        try:
            part_number, part_count = map(int, part_label.split("/"))
        except ValueError as error:
            raise NotUnderstoodError('the metadata "part" must have the form 2/3') from error
        previous_parts = self._parts.pop(key, [])
        parts = [text] if part_number == 1 else [*previous_parts, text]
        max_length = limits.MAX_MESSAGE_CHARACTERS + limits.MAX_MESSAGE_PART_CHARACTERS
        if part_count * len(parts[0]) > max_length or len(text) > len(parts[0]):
            raise NotUnderstoodError("the body is too long, or one of its parts is longer than the first")
        if len(parts) != part_number:
            return None
        if part_number == part_count:
            return "".join(parts)
        self._parts[key] = parts
        return None


def encode_error(error: Exception) -> tuple[Performative, Problem]:
    """Return the performative and body that report `error` to the requester."""
    if isinstance(error, NotUnderstoodError):
        return "not-understood", Problem(str(error))
    if isinstance(error, UsageError | BusyError):
        return "refuse", Problem(str(error), busy=isinstance(error, BusyError))
    return "failure", Problem(str(error) if isinstance(error, MiaError) else f"{type(error).__name__}: {error}")


def decode_error(performative: str, problem: Problem) -> MiaError:
    """The inverse of `encode_error`."""
    if performative == "refuse":
        return BusyError(problem.message) if problem.busy else UsageError(problem.message)
    return MiaError(problem.message)
