"""Reference documents, and search over them."""
