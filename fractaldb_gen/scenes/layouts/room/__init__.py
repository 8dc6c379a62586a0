"""Furnished rooms. `homes` and `halls` say what goes in each kind, and `furnishing` where."""
