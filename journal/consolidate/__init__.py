"""From unread turns to summaries, digests, facts and proposals."""
