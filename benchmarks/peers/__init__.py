"""Tenure beside Flux, LangGraph and the bare model calls."""
