"""Finding past work: search, the timeline, the brief and the reasons behind code."""

INDEX_VERSION = 5  # of the keys, terms and weights in `index.py`, which most passes do not load
