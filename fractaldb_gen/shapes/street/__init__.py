"""What moves and stands in streets, at real sizes. Lengths are in metres."""
