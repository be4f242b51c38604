"""Scopes: one sealed engagement each."""
