"""The trained models that find addresses."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..linear_model import Weights, load_weights
from .tagger import Tagger

WEIGHTS_DIRECTORY = Path(__file__).with_name("weights")


class AddressModels(NamedTuple):
    locator: Weights
    """Whether a line is part of an address."""
    tagger: Tagger
    country: Weights
    """Which country an address is in."""
    acceptance: Weights
    """Whether a candidate is an address."""
    confidence: Weights
    """Whether an address, its town and its country are right."""


@cache
def load_models() -> AddressModels:
    lines = (WEIGHTS_DIRECTORY / "tagger.tsv").read_text(encoding="utf-8").split("\n")[:-1]
    locator, country, acceptance, confidence = (
        load_weights(WEIGHTS_DIRECTORY / f"{name}.json") for name in ("locator", "country", "acceptance", "confidence")
    )
    return AddressModels(locator, Tagger(dict(line.split("\t") for line in lines)), country, acceptance, confidence)
