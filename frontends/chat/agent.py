"""The XMPP transport of chat: access control, messages and published positions (XEP-0080)."""

from functools import partial
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from slixmpp.xmlstream.handler import Callback
from slixmpp.xmlstream.matcher import MatchXPath

from ...agents.access import AccessControl
from ...agents.client import Client
from ...config import limits
from ...config.errors import UsageError
from ...extraction.page.parser import INVALID_XML_CHARACTER
from ...knowledge.geo import Location
from .conversation import HELP, Conversation
from .request_parser import ChatRequest, Command, parse_position, parse_request

_GEOLOC = "{http://jabber.org/protocol/geoloc}"


class _ConversationCache(LRUCache[str, Conversation]):
    """Conversations by JID. Evicting one cancels its query."""

    def popitem(self) -> tuple[str, Conversation]:
        jid, conversation = super().popitem()
        conversation.cancel_query()
        return jid, conversation


class ChatClient(Client):
    """The front-ends' client, extended to answer chat messages sent to its account."""

    async def setup(self) -> None:
        await super().setup()
        self._access = AccessControl(self, self.settings.xmpp.allow)
        self._conversations = _ConversationCache(limits.MAX_OPEN_QUERIES)
        self.client.register_handler(Callback("chat", MatchXPath("{jabber:client}message"), self._on_stanza))
        self.client.add_event_handler("presence_subscribe", self._on_contact_request)
        if not self.network.embedded:  # pyjabber has no personal eventing
            self.client.register_plugin("xep_0080")
            self.client["xep_0080"].session_bind(self.client.boundjid)

    @property
    def pairing_instructions(self) -> str:
        network = self.network
        if not network.embedded:
            return f"Chat: write to {self.bare_jid} from an account in xmpp.allow."
        return (
            f"Chat: register any name@{network.domain} on {network.host}:{network.port},\n"
            f"then write to {self.bare_jid}: pair {network.pairing_token}"
        )

    def _on_contact_request(self, presence: Any) -> None:
        """Subscribe mutually: the server forwards published positions only between contacts."""
        if self._access.is_allowed(jid := presence["from"].bare):
            for presence_type in ("subscribed", "subscribe"):
                self.client.send_presence(pto=jid, ptype=presence_type)

    def _on_stanza(self, stanza: Any) -> None:
        jid, text, geoloc = stanza["from"].bare, stanza["body"], stanza.xml.find(f".//{_GEOLOC}geoloc")
        is_from_agent = stanza.xml.find("{jabber:x:data}x") is not None
        if stanza["type"] in ("error", "groupchat") or is_from_agent or (not text and geoloc is None):
            return
        if not self._access.is_allowed(jid) or text.lower().startswith("pair "):
            self._pair_account(jid, text)
            return
        try:
            conversation = self._get_conversation(jid)
            if request := _parse_message(text, geoloc, self.settings.data_directory, conversation.centre):
                conversation.handle_request(request)
        except UsageError as error:
            self._send_text(jid, f"Sorry: {error}")

    def _pair_account(self, jid: str, text: str) -> None:
        """Pair `jid` if `text` ends with the token. On an external server, unauthorised accounts get no reply."""
        if self._access.pair_account(jid, "".join(text.split()[-1:])):
            self._send_text(jid, f"Paired.\n{HELP}")
        elif self.network.embedded and text:
            self._send_text(jid, 'First send "pair" and the token that `mia serve` printed.')

    def _get_conversation(self, jid: str) -> Conversation:
        if jid not in self._conversations:
            self._conversations[jid] = Conversation(self, partial(self._send_text, jid))
        return self._conversations[jid]

    def _send_text(self, jid: str, text: str) -> None:
        """Send `text` without invalid XML characters, on which the server would close the connection."""
        self.client.send_message(jid, INVALID_XML_CHARACTER.sub("", text), mtype="chat")


def _parse_message(
    text: str, geoloc: Any, data_directory: Path, centre: Location | None
) -> Command | ChatRequest | None:
    """Parse `geoloc`, or else `text`. Return None for an empty `geoloc`, which means that publishing has stopped."""
    if geoloc is not None:
        lat, lon = (geoloc.findtext(f"{_GEOLOC}{name}") for name in ("lat", "lon"))
        return ChatRequest(where=parse_position(lat, lon)) if lat and lon else None
    if len(text) > 2 * limits.MAX_QUERY_CHARACTERS:
        raise UsageError(f"a message may have up to {2 * limits.MAX_QUERY_CHARACTERS} characters")
    return parse_request(text, data_directory, centre)
