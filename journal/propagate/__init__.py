"""From what is in force to the places where agents look."""
