"""Other people's files: readers of clouds and labels, importers and exporters."""
