"""Sessions: an event log, a head, and the steps that move them on."""
