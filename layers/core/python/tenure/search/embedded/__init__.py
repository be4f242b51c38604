"""The embedded index: SQLite FTS5 and vectors, in one file beside the table."""
