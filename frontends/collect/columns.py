"""The columns of the table of places."""

from collections.abc import Sequence

from ..io.output_path import CHECKSUM_COLUMN
from ..io.table_reader import normalize_heading

ADDRESS_COLUMNS = ("street", "unit", "po_box", "postcode", "city", "region", "country")
POSITION_COLUMNS = ("lat", "lon", "precision")
_CONTACT_COLUMNS = ("phone", "phone_e164", "email", "website", "opening_hours", "opening_hours_text")
PLACE_COLUMNS = ("name", *ADDRESS_COLUMNS, *_CONTACT_COLUMNS, *POSITION_COLUMNS, "role")
"""The user may correct these, and a site may change them."""
PROVENANCE_COLUMNS = ("confidence", "source", "date")
STATUS_COLUMNS = ("status", "changes")
NUMERIC_COLUMNS = ("lat", "lon", "confidence")

_BUILTIN_COLUMNS = frozenset(["id", *STATUS_COLUMNS, "site", *PLACE_COLUMNS, *PROVENANCE_COLUMNS, CHECKSUM_COLUMN])


def get_builtin_column(heading: str) -> str | None:
    """Return the column that `heading` names in any letter case, or None if it is the user's."""
    name = normalize_heading(heading)
    return name if name in _BUILTIN_COLUMNS else None


def get_table_columns(extra_columns: Sequence[str], user_columns: Sequence[str], with_status: bool) -> list[str]:
    """`extra_columns` come from the site list, and `user_columns` were added to the previous table."""
    status_columns = STATUS_COLUMNS if with_status else ()
    leading_columns = ["id", *status_columns, "site", *extra_columns]
    return [*leading_columns, *PLACE_COLUMNS, *PROVENANCE_COLUMNS, *user_columns, CHECKSUM_COLUMN]
