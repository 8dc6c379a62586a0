"""Detect objects as VoteNet does (Qi et al., ICCV 2019)."""
