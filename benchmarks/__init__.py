"""Run with `make bench`, or `python -m benchmarks GROUP...`."""
