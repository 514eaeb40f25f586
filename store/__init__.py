"""SQLite persistence for records and site wrappers."""

from .page_writer import PageSnapshot
from .store import Store, get_store_path

__all__ = ["PageSnapshot", "Store", "get_store_path"]
