"""A SPADE agent that is no part of MIA and asks it for places. docs/protocol.md describes the messages.

python examples/outside_agent.py PORT TOKEN pharmacy Koblenz     # `mia serve` prints the port and the token
"""

import json
import sys
from typing import Any
from uuid import uuid4

import spade
from spade.agent import Agent
from spade.behaviour import OneShotBehaviour
from spade.message import Message


class AskMia(OneShotBehaviour):
    async def run(self) -> None:
        token, topic, near = sys.argv[2:]
        await self.ask("request", {"type": "pair", "token": token})
        answer = await self.ask("query-ref", {"type": "query", "topic": topic, "near": near})
        for hit in answer["hits"]:
            place = hit["record"]["place"]
            print(f"{hit['distance_km']} km  {place.get('name')}, {place.get('street')}")

    async def ask(self, performative: str, body: dict[str, Any]) -> Any:
        metadata = {"performative": performative, "ontology": "mia"}
        await self.send(Message("user@localhost", body=json.dumps(body), thread=uuid4().hex, metadata=metadata))
        text = ""
        while reply := await self.receive(timeout=90):
            if reply.get_metadata("performative") == "agree":  # progress
                continue
            text += reply.body
            number, count = (reply.get_metadata("part") or "1/1").split("/")
            if number == count:
                if reply.get_metadata("performative") != "inform":
                    raise RuntimeError(json.loads(text)["message"])
                return json.loads(text)
        raise TimeoutError("MIA did not answer")


async def main() -> None:
    agent = Agent(f"visitor-{uuid4().hex[:8]}@localhost", uuid4().hex, port=int(sys.argv[1]))
    await agent.start(auto_register=True)
    asking = AskMia()
    agent.add_behaviour(asking)
    await asking.join()


if __name__ == "__main__":
    spade.run(main())
