"""Stored site wrappers, with their version history and verification status."""

import sqlite3
import time
from collections.abc import Iterable, Sequence

import msgspec

from ..extraction.results import SiteVerdict, SiteWrapper
from .database import Database

MAX_LEARNED_PER_HOST = 16
"""Beyond this, the least recently successful template is evicted. User wrappers are never evicted."""
MAX_VERSIONS = 10
"""How many learned or repaired versions of a wrapper are retained. Versions that a user added are all retained."""
MAX_IDLE_SECONDS = 24 * 3600
_REPAIR_REASON_SQL = "coalesce(iif(json_valid(source), json_extract(source, '$.repaired'), NULL), '')"
_TEMPLATE_CONDITION_SQL = "host = :host AND kind = :kind AND template = :template"


class WrapperStatus(msgspec.Struct, frozen=True, array_like=True):
    host: str
    template: str
    origin: str
    kind: str
    version: int
    pages: int
    """The number of pages that this version was applied to."""
    ok: bool
    """The verdict on the latest page."""
    repaired: str
    """Why the previous version failed, if this version is its repair."""
    reasons: tuple[str, ...]

    @property
    def remarks(self) -> tuple[str, ...]:
        if self.repaired and not self.reasons:
            return (f"repaired because {self.repaired}",)
        return self.reasons


class _WrapperProgram(msgspec.Struct):
    program: msgspec.Raw


class WrapperRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get_host_wrappers(self, host: str, kind: str = "place") -> tuple[SiteWrapper, ...]:
        """Return the current version of each wrapper of `host`, user wrappers first."""
        return self._select_wrappers(
            "host = ? AND kind = ? AND current ORDER BY origin = 'learned', number", host.lower(), kind
        )

    def get_versions(self, host: str, template: str, kind: str = "place") -> tuple[SiteWrapper, ...]:
        """Return all versions of one wrapper, latest first."""
        return self._select_wrappers(
            "host = ? AND kind = ? AND template = ? ORDER BY version DESC", host.lower(), kind, template
        )

    def get_version(self, host: str, template: str, version: int, kind: str = "place") -> SiteWrapper | None:
        condition = "host = ? AND kind = ? AND template = ? AND version = ?"
        return next(iter(self._select_wrappers(condition, host.lower(), kind, template, str(version))), None)

    def get_restore_target(self, host: str, template: str, kind: str = "place") -> SiteWrapper | None:
        """Return the version that undoes the last change of a wrapper, or None if there is no such version.

        For a repaired wrapper that is the latest unrepaired version; otherwise the version that it replaced.
        Repairs that were already undone are skipped.
        """
        versions = self.get_versions(host, template, kind)
        if len(versions) < 2:
            return None
        current, *earlier = versions
        unrepaired_indexes = [index for index, version in enumerate(earlier) if not _is_repaired(version)]
        if _is_repaired(current):
            return earlier[unrepaired_indexes[0] if unrepaired_indexes else -1]
        start = 0
        for index in unrepaired_indexes:
            if _decode_program(earlier[index].source) != _decode_program(current.source):
                break
            start = index + 1
        return earlier[start] if start < len(earlier) else None

    def add_wrapper(self, wrapper: SiteWrapper) -> int:
        """Store `wrapper`, and return the number of the version that is then current.

        If `wrapper.follows` is set, it must be the checksum of the current version, or nothing is stored. That version
        is updated in place if its program is unchanged.
        """
        values = msgspec.structs.asdict(wrapper) | {"host": wrapper.host.lower(), "now": time.time()}
        query = f"SELECT version, source, origin FROM wrappers WHERE {_TEMPLATE_CONDITION_SQL} AND current"
        with self._database.transaction(write=True) as connection:
            version, source, origin = connection.execute(query, values).fetchone() or (0, "", "")
            is_stale = wrapper.follows not in (None, msgspec.structs.replace(wrapper, source=source).checksum)
            if is_stale or (source, origin) == (wrapper.source, wrapper.origin):
                return int(version)
            if wrapper.follows is not None and _decode_program(source) == _decode_program(wrapper.source):
                connection.execute(
                    f"UPDATE wrappers SET source = :source WHERE {_TEMPLATE_CONDITION_SQL} AND current", values
                )
                return int(version)
            _insert_version(connection, values | {"version": version + 1})
            return int(version) + 1

    def record_verdicts(self, host: str, verdicts: Iterable[SiteVerdict], kind: str = "place") -> None:
        """Increment the page count of each wrapper, and store its verdict.

        A `maybe_elsewhere` verdict is ignored if the wrapper succeeded within the last `MAX_IDLE_SECONDS`.
        """
        scope = (time.time(), host.lower(), kind)
        rows = [
            (verdict.ok, msgspec.json.encode(verdict.reasons), verdict.template, verdict.maybe_elsewhere, *scope)
            for verdict in verdicts
            if not verdict.repaired
        ]
        query = f"""UPDATE wrappers SET pages = pages + 1, ok = ?1, reasons = ?2, used = iif(?1, ?5, used)
            WHERE host = ?6 AND kind = ?7 AND template = ?3 AND current
            AND NOT (?4 AND used > ?5 - {MAX_IDLE_SECONDS})"""
        if rows:
            with self._database.transaction(write=True) as connection:
                connection.executemany(query, rows)

    def list_statuses(self, all_versions: bool = False) -> Sequence[WrapperStatus]:
        """Return the status of each current version, followed by the earlier ones if `all_versions` is set."""
        query = f"""SELECT host, template, origin, kind, version, pages, ok, {_REPAIR_REASON_SQL}, reasons FROM wrappers
            WHERE current OR ? ORDER BY host, kind, template, version DESC"""
        with self._database.transaction() as connection:
            rows = [(*row[:-1], msgspec.json.decode(row[-1])) for row in connection.execute(query, (all_versions,))]
        return msgspec.convert(rows, tuple[WrapperStatus, ...], strict=False)

    def remove_wrappers(self, host: str, template: str | None = None) -> int:
        """Delete all versions of `template`, or of every wrapper of `host`. Return the number of wrappers deleted."""
        condition, values = "host = ?1 AND (?2 IS NULL OR template = ?2)", (host.lower(), template)
        with self._database.transaction(write=True) as connection:
            removed_count = connection.execute(f"DELETE FROM wrappers WHERE {condition} AND current", values).rowcount
            connection.execute(f"DELETE FROM wrappers WHERE {condition}", values)
            return removed_count

    def _select_wrappers(self, condition: str, *values: str) -> tuple[SiteWrapper, ...]:
        query = f"SELECT host, template, source, origin, kind FROM wrappers WHERE {condition}"
        with self._database.transaction() as connection:
            return tuple(SiteWrapper(*row) for row in connection.execute(query, values))


def _decode_program(source: str) -> _WrapperProgram:
    return msgspec.json.decode(source, type=_WrapperProgram)


def _is_repaired(wrapper: SiteWrapper) -> bool:
    return bool(msgspec.json.decode(wrapper.source).get("repaired"))


def _insert_version(connection: sqlite3.Connection, values: dict[str, object]) -> None:
    for statement in (
        f"UPDATE wrappers SET current = 0 WHERE {_TEMPLATE_CONDITION_SQL}",
        """INSERT INTO wrappers (host, kind, template, version, origin, source, used)
        VALUES (:host, :kind, :template, :version, :origin, :source, :now)""",
        f"""DELETE FROM wrappers WHERE {_TEMPLATE_CONDITION_SQL}
        AND (origin = 'learned' OR {_REPAIR_REASON_SQL} != '') AND version <= :version - {MAX_VERSIONS}""",
        f"""DELETE FROM wrappers WHERE host = :host AND (kind, template) IN (
            SELECT kind, template FROM wrappers WHERE host = :host GROUP BY kind, template
            HAVING max(origin = 'user') = 0 ORDER BY max(used) DESC, max(number) DESC
            LIMIT -1 OFFSET {MAX_LEARNED_PER_HOST})""",
    ):
        connection.execute(statement, values)
