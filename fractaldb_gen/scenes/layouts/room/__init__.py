"""Furnished rooms: `layout` draws one, `kinds` say what goes in it, and `furnishing` where."""
