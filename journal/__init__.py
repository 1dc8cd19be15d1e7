"""One memory for Claude Code and Codex, across all your machines."""
