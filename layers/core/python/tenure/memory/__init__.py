"""The engagement ledger, and what an agent learns."""
