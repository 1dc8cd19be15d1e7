"""All that is known about each agent: transcripts, settings and folders."""
