"""Import, export and preview: a file for each foreign format."""
