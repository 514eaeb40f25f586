"""Extracts the schema.org items of a page from JSON-LD, microdata and RDFa."""

from ..page import Page
from .items import SchemaItem, walk_items
from .json_ld import extract_json_ld_items
from .microdata import extract_microdata_items, extract_rdfa_items


def schema_items(page: Page, *, include_markup: bool = True) -> list[SchemaItem]:
    """Return all items, including nested ones. `include_markup=False` reads only JSON-LD, which is much faster."""
    items = extract_json_ld_items(page)
    if include_markup and not page.is_json:
        if page.contains("itemprop"):
            items += extract_microdata_items(page.root)
        if page.contains("typeof="):
            items += extract_rdfa_items(page.root)
    return list(walk_items(items))
