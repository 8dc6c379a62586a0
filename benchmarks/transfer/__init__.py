"""What pre-training is worth on real scans. docs/transfer.md gives the method."""
