"""One router for each subject. `tenure.api.subjects` lists them."""
