import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from spade.message import Message

from mia.agents.jobs import PagePayload, ScanPage
from mia.agents.protocol import Extract
from mia.agents.xmpp import codec
from mia.agents.xmpp.network import Network
from mia.config.errors import BusyError, MiaError, UsageError
from mia.search.finds import Document
from mia.search.page_scan import ScanOptions

NETWORK = Network("127.0.0.1", 1, "localhost", "a secret of some length", embedded=True)


def encode_request(body):
    return list(
        codec.encode_messages(NETWORK, "user@localhost", codec.Envelope("mia@localhost", "request", "t", body, True))
    )


def decode_messages(messages):
    reassembler = codec.Reassembler()
    return [envelope for message in messages if (envelope := reassembler.add_message(message, True))]


@given(st.text(st.characters(codec="utf-8") | st.sampled_from('\0\x0b\uffff"<')), st.sampled_from([1, 9000]))
def test_any_text_round_trips_signed_and_valid_in_xml(text, repeat_count):
    messages = encode_request(Extract(html=text * repeat_count))
    for message in messages:
        etree.Element("body").text = message.body
        assert codec.is_signed(NETWORK, message)
        assert 6 * len(message.body) < 250 * 1024
    assert [envelope.body for envelope in decode_messages(messages)] == [Extract(html=text * repeat_count)]


@pytest.mark.parametrize(
    ("field", "value"), [("body", '{"type":"done"}'), ("sender", "x@localhost"), ("to", "x@localhost"), ("thread", "u")]
)
def test_modified_message_fails_signature_check(field, value):
    (message,) = encode_request(Extract(url="a"))
    setattr(message, field, value)
    assert not codec.is_signed(NETWORK, message)


def test_other_secret_or_performative_fails_signature_check():
    (message,) = encode_request(Extract(url="a"))
    assert not codec.is_signed(Network("127.0.0.1", 1, "localhost", "another", True), message)
    message.set_metadata("performative", "cancel")
    assert not codec.is_signed(NETWORK, message)


def test_body_with_missing_part_is_dropped_and_resent_body_arrives():
    messages = encode_request(Extract(html="x" * 100_000))
    assert len(decode_messages([messages[0], messages[2], *messages])) == 1


@pytest.mark.parametrize(
    ("body", "part"), [("[", "1/1"), ('{"type":"x"}', "1/1"), ("{}", "one"), ("{}", "1/999999999")]
)
def test_malformed_message_is_not_understood(body, part):
    with pytest.raises(codec.NotUnderstoodError):
        decode_messages([Message("user@localhost", "a@localhost", body, "t", {"part": part})])


@pytest.mark.parametrize("error", [UsageError("a"), BusyError("b"), MiaError("c")])
def test_error_round_trips_with_type_and_message(error):
    assert repr(codec.decode_error(*codec.encode_error(error))) == repr(error)


def test_page_is_compressed_on_the_wire():
    job = ScanPage(PagePayload(Document("https://example.org/", b"<p>text" * 100_000)), ScanOptions())
    (message,) = encode_request(job)
    assert [envelope.body for envelope in decode_messages([message])] == [job]


def test_page_from_untrusted_sender_is_not_decompressed():
    (message,) = encode_request(PagePayload(Document("https://example.org/", bytes(1_000_000))))
    assert len(codec.Reassembler().add_message(message, is_trusted=False).body.document.body) < 1000
