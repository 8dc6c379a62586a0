"""What pre-training is worth on real scans. docs/performance.md gives the method."""
