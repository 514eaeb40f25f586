"""Jinja environments for HTML and WML that escape every value."""

from typing import Any

import jinja2
from markupsafe import Markup

from ...extraction.page.parser import INVALID_XML_CHARACTER


def truncate_bytes(text: str, max_bytes: int) -> str:
    """Truncate `text` to `max_bytes` bytes of UTF-8, including a final ellipsis."""
    data = text.encode(errors="replace")
    return text if len(data) <= max_bytes else data[: max_bytes - 3].decode(errors="ignore") + "..."


def capitalize_message(text: str) -> str:
    """Capitalise a lower-case message, unless its first word is a URL or a parameter name."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def _replace_invalid_characters(value: Any) -> Any:
    return INVALID_XML_CHARACTER.sub(" ", value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _escape_wml_variables(value: Any) -> Any:
    """Escape `$`, which starts a variable in WML, as `$$`."""
    return value if isinstance(value, Markup) else _replace_invalid_characters(str(value)).replace("$", "$$")


def _create_environment(finalize: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"truncate_bytes": truncate_bytes, "capitalize_message": capitalize_message}
    return environment


HTML = _create_environment(_replace_invalid_characters)
WML = _create_environment(_escape_wml_variables)
