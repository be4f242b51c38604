"""Search over any kind of text, by keywords and by meaning: the port and its adapters."""
