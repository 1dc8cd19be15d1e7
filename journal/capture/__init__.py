"""From transcripts and other sources to redacted records."""
