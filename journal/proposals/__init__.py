"""What waits for the person, and what they decide."""
