"""Where objects stand."""
