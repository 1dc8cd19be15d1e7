"""Running unattended: timers, diagnosis, export and removal."""
