"""Finds and reads the rule files of a record kind, and maps errors to their file and line."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...config import limits
from ...config.directories import get_data_directory
from ...config.errors import UsageError
from ...config.files import read_text
from ..calendar_names import WORD_LIST_NAMES, format_word_list

MAX_RULE_FILE_BYTES = 4 * limits.MB
RULES_DIRECTORY = Path(__file__).parents[1] / "rules"
WORDS_DIRECTORY = Path(__file__).parents[1] / "words"
DEFAULT_KIND = "address"

_KIND = re.compile(r"^[^%\n]*?\bkind\(\s*(\w+)\s*\)\s*\.", re.MULTILINE)
_WORD_LIST = re.compile(r'^[^%\n]*\bword_list\(.*"([^"\n]+)"', re.MULTILINE)


class RuleError(UsageError):
    """An error in a rule file. The message has the form `file:line: cause`."""


@dataclass(frozen=True)
class RuleFile:
    path: Path
    text: str

    @classmethod
    def from_path(cls, path: Path) -> RuleFile:
        return cls(path, _read_source(path))

    @property
    def kind(self) -> str:
        """The kind that the file declares, or `DEFAULT_KIND`."""
        declaration = _KIND.search(self.text)
        return declaration[1] if declaration else DEFAULT_KIND

    def iter_word_lists(self) -> Iterator[tuple[str, str]]:
        """Yield the name and text of each `word_list`: a generated list, or a file here or in `WORDS_DIRECTORY`."""
        for reference in _WORD_LIST.finditer(self.text):
            name = reference[1]
            if name in WORD_LIST_NAMES:
                yield name, format_word_list(name)
                continue
            paths = [path for path in (self.path.parent / name, WORDS_DIRECTORY / name) if path.is_file()]
            if not paths:
                location = self.format_location(reference.end())
                raise RuleError(f"{location}: there is no word list {name} in {self.path.parent}")
            yield name, _read_source(paths[0])

    def format_location(self, offset: int) -> str:
        """Return `path:line` for a character `offset` in `text`."""
        line_number = self.text.count("\n", 0, offset) + 1
        return f"{self.path}:{line_number}"


@dataclass(frozen=True)
class RuleSet:
    """The logic program for one kind."""

    kind: str
    files: tuple[RuleFile, ...]

    @classmethod
    def from_kind(cls, kind: str, extra_paths: Sequence[Path] = ()) -> RuleSet:
        """Read the built-in files for `kind`, then the user's, then `extra_paths`."""
        builtin_paths = [RULES_DIRECTORY / "common.lp", *sorted((RULES_DIRECTORY / kind).glob("*.lp"))]
        user_files = [
            file
            for file in _read_user_rule_files()
            if file.kind == kind and not any(map(file.path.samefile, extra_paths))
        ]
        return cls(kind, (*map(RuleFile.from_path, builtin_paths), *user_files, *map(RuleFile.from_path, extra_paths)))

    @cached_property
    def word_lists(self) -> dict[str, str]:
        return {name: text for file in self.files for name, text in file.iter_word_lists()}

    def compute_digest(self) -> str:
        texts = [self.kind, *(file.text for file in self.files), *self.word_lists.values()]
        return hashlib.sha256("\0".join(texts).encode()).hexdigest()

    def make_error(self, cause: str, *snippets: str) -> RuleError:
        """Return an error located at the first of `snippets` that occurs outside comments, in user files first."""
        for snippet in snippets:
            pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", snippet)))
            for file in reversed(self.files):
                if match := re.search(rf"^[^%\n]*?(?<!\w){pattern}(?!\w)", file.text, re.MULTILINE):
                    return RuleError(f"{file.format_location(match.start())}: {cause}")
        return RuleError(f"{self.files[-1].path}: {cause}")


def list_rule_kinds() -> list[str]:
    """Return every kind that has built-in or user rules."""
    builtin_kinds = {path.parent.name for path in RULES_DIRECTORY.glob("*/*.lp")}
    return sorted(builtin_kinds | {file.kind for file in _read_user_rule_files()})


def _read_user_rule_files() -> list[RuleFile]:
    paths = sorted((get_data_directory() / "knowledge").glob("*"))
    return [
        RuleFile.from_path(path) for path in paths if path.suffix.lower() == ".lp" and not path.name.startswith(".")
    ]


def _read_source(path: Path) -> str:
    """Read a rule file or word list. Built-in files are UTF-8; a user's file may have any encoding and line ending."""
    if path.is_relative_to(RULES_DIRECTORY.parent):
        return path.read_text(encoding="utf-8")
    return "\n".join(read_text(path, MAX_RULE_FILE_BYTES).splitlines())
