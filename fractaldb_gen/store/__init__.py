"""The only code that knows how a dataset lies on disk."""
