"""Each default, range and help text, once. Nothing here is slow to import: `--help` needs it."""
