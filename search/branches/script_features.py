"""Features of an unrendered HTML page that indicate that its scripts would add places."""

import re

import msgspec

from ...extraction.diagnostics import diagnose_empty_page
from ...extraction.page import Page
from ...extraction.page.parser import Element

LOAD_MORE_PATTERN = r"^\W*((load|show|see|view) (more|all)|more (results|stores|locations)|(mehr|weitere|alle) .*(laden|anzeigen)|(voir|afficher) plus|(ver|cargar) más|meer laden)"  # noqa: E501
"""The text of a button that extends a list. It must be valid in both Python and JavaScript."""

_CONTAINER_TAGS = ("div", "ul", "ol", "section", "main", "table", "tbody", "address", "p")
_CONTAINER_NAME = re.compile(
    r"store|location|branch|filial|standort|result|finder|locator|office|shops|address|adresse|(^|\s)(app|root|list|out)(\s|$)",
    re.IGNORECASE,
)
_LIST_CONTAINER_NAME = re.compile(r"stores|store.?(list|locator|finder)|locations|branches|filial|standort", re.I)
_MAP_NAME = re.compile("map|karte", re.IGNORECASE)
_LOCATION_FIELD_NAME = re.compile(
    r"zip|post.?code|postal|plz|postleit|\b(city|town|near|location|address|ort|stadt)\b", re.IGNORECASE
)
_DOM_WRITE = re.compile(
    r"fetch\(|XMLHttpRequest|\.(ajax|getJSON)\(|innerHTML|document\.write|appendChild|insertAdjacent"
)
_PLACEHOLDER_TEXT = re.compile(
    r"\W*((loading|wird geladen|lädt|laden|lade|chargement|cargando|please wait)\b.{0,40})?", re.IGNORECASE
)


class ScriptFeatures(msgspec.Struct, frozen=True, omit_defaults=True):
    """All are false for a page without a `script` element."""

    requires_javascript: bool = False
    """The page shows almost nothing without its scripts."""
    has_empty_list: bool = False
    """The id of an empty element names a list of branches."""
    has_empty_container: bool = False
    """An empty element is named like a container of places, or a script that writes to the DOM refers to it."""
    has_empty_map: bool = False
    has_more_button: bool = False


def extract_script_features(page: Page) -> ScriptFeatures:
    all_scripts = list(page.root.iter("script"))
    if not all_scripts:
        return ScriptFeatures()
    scripts = [script for script in all_scripts if "json" not in script.get("type", "")]
    dom_writing_code = " ".join(script.text for script in scripts if script.text and _DOM_WRITE.search(script.text))
    containers = list(filter(_is_empty_container, page.root.iter(*_CONTAINER_TAGS))) if scripts else []
    names = {f"{container.get('id', '')} {container.get('class', '')}" for container in containers}
    element_ids = {element_id for container in containers if (element_id := container.get("id"))}
    is_script_target = any(_is_referenced(element_id, dom_writing_code) for element_id in element_ids)
    return ScriptFeatures(
        requires_javascript=diagnose_empty_page(page) == "needs scripts",
        has_empty_list=any(map(_LIST_CONTAINER_NAME.search, element_ids)),
        has_empty_container=is_script_target or any(map(_CONTAINER_NAME.search, names)),
        has_empty_map=any(map(_MAP_NAME.search, names)),
        has_more_button=any(map(_is_more_button, page.root.iter("button", "a"))),
    )


def has_location_field(page: Page) -> bool:
    """Whether `page` has an input for a postcode or town, as a store locator has."""
    return any(
        _LOCATION_FIELD_NAME.search(" ".join(field.get(name, "") for name in ("name", "id", "placeholder")))
        for field in page.root.iter("input")
    )


def _is_more_button(element: Element) -> bool:
    if not element.get("href", "#").startswith(("#", "javascript:")):
        return False
    return re.match(LOAD_MORE_PATTERN, " ".join(_get_text(element).split()), re.IGNORECASE) is not None


def _is_empty_container(element: Element) -> bool:
    return len(element) < 2 and _PLACEHOLDER_TEXT.fullmatch(_get_text(element).strip()) is not None


def _get_text(element: Element) -> str:
    return "".join(map(str, element.itertext()))


def _is_referenced(element_id: str, code: str) -> bool:
    """Whether `code` has `element_id` as a string literal or at the end of a CSS selector."""
    return any(f"{prefix}{element_id}{quote}" in code for quote in "\"'" for prefix in (quote, "#"))
