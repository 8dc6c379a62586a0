"""Datasets at URLs, through fsspec. It needs the `remote` extra."""
