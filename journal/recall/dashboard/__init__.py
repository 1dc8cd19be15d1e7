"""One self-contained, read-only page about the journal."""
