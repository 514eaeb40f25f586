"""Rewriting a page's tree without changing the original and without parsing again."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import NamedTuple

from . import Page
from .parser import Element


class Transform(NamedTuple):
    is_applicable: Callable[[Element], object]
    """Whether `apply` would change the tree with this root."""
    apply: Callable[[Element], object]
    """Changes the tree in place."""


def apply_transforms(page: Page, transforms: Iterable[Transform]) -> Page:
    """`page` itself if no transform is applicable; otherwise a page over one rewritten copy of its tree."""
    root = page.root
    for transform in transforms:
        if transform.is_applicable(root):
            if root is page.root:
                root = deepcopy(root)
            transform.apply(root)
    return page if root is page.root else page.with_tree(root)
