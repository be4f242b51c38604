from tenure.search.embedded.index import EmbeddedIndex as SqliteIndex

__all__ = ["SqliteIndex"]
