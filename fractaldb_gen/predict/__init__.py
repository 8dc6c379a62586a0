"""Apply a model to users' files: `detect`, and `votenet predict`."""
