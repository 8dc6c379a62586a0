"""Furnished rooms. `homes` and `halls` say what goes in each kind, and `furnishing` where.

Each room draws how untidy it is, which decides how much lies on, under and beside its furniture.
Boxes overlap only where a chair is tucked in, a table stands in the corner of a sofa, a shower
curtain hangs in a bathtub, or a thing lies on another. Even there no surfaces cross.
"""
