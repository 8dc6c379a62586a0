"""Apply a model to users' files: `detect`, `votenet predict`, and `preview` of a file."""
