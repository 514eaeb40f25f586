"""One XMPP message body of each type, with every field set."""

import json

import pytest
from spade.message import Message

from mia.agents.xmpp.codec import Reassembler, encode_body
from tests.stored_formats.fixtures import DATA_DIRECTORY, assert_contains

LINES = (DATA_DIRECTORY / "messages.jsonl").read_text("utf-8").splitlines()
BODIES = {json.loads(line)["type"]: line for line in LINES}


def decode_body(text):
    message = Message("user@localhost", "search@localhost", text, "thread", {"performative": "request"})
    return Reassembler().add_message(message, True).body


@pytest.mark.parametrize("tag", BODIES)
def test_round_trip_keeps_tag_and_every_key(tag):
    encoded = encode_body(decode_body(BODIES[tag]))
    assert_contains(json.loads(encoded), json.loads(BODIES[tag]))


def test_compressed_document_is_decompressed():
    assert decode_body(BODIES["packed"]).document.body.decode() == "<p>Mühlenstraße 12a, 56070 Koblenz</p>"
