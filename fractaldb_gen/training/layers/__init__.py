"""The parts that backbones and tasks are built from.

Channels come last, and parameters keep the names and shapes of the original VoteNet's.
"""
