"""Loads the knowledge base of a record kind. It is compiled once and cached on disk under the hash of its rules."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import regex

from ...config.directories import get_cache_directory
from ...config.errors import UsageError
from ..cache_file import read_cache_file, write_cache_file
from .patterns import KnowledgeBase
from .rule_files import DEFAULT_KIND, RuleSet, list_rule_kinds


def get_knowledge_base(kind: str = DEFAULT_KIND, files: Sequence[Path] = ()) -> KnowledgeBase:
    """Return the compiled built-in rules, user rules and `files` for `kind`. Each process loads them once."""
    return _get_knowledge_base(kind, tuple(files), os.environ.get("MIA_HOME"))


@cache
def _get_knowledge_base(kind: str, files: tuple[Path, ...], _home: str | None) -> KnowledgeBase:
    if not files and kind not in list_rule_kinds():
        raise UsageError(f"there are no rules for the kind {kind!r}; known kinds: {', '.join(list_rule_kinds())}")
    return load_knowledge_base(RuleSet.from_kind(kind, files))


def load_knowledge_base(rules: RuleSet) -> KnowledgeBase:
    """Read the compiled `rules` from the cache, or compile them. A corrupt or read-only cache counts as a miss."""
    path = get_cache_directory() / "patterns" / f"{rules.kind}-{_compute_cache_key(rules)}.msgpack"
    if knowledge := read_cache_file(path, KnowledgeBase):
        return knowledge
    from filelock import FileLock  # slow to import

    with ExitStack() as stack:
        with suppress(OSError):  # of the workers that start together, one compiles and the others wait for the lock
            stack.enter_context(FileLock(path.with_name(f"{rules.kind}.lock")))
        return read_cache_file(path, KnowledgeBase) or _derive_and_cache(rules, path)


def _derive_and_cache(rules: RuleSet, path: Path) -> KnowledgeBase:
    from .derivation import derive_knowledge_base  # imports clingo

    knowledge = derive_knowledge_base(rules)
    write_cache_file(path, knowledge)
    return knowledge


def _compute_cache_key(rules: RuleSet) -> str:
    """Hash `rules`, the source of this package and the version of `regex`, whose compiled patterns are cached."""
    compiler_source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(f"{rules.compute_digest()} {regex.__version__} ".encode() + compiler_source).hexdigest()[:24]
