"""Records, encryption, git, sync and the cache."""
