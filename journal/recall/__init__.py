"""Finding past work: search, the timeline, the brief and the reasons behind code."""
