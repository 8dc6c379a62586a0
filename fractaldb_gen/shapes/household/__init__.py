"""What fills rooms beside the classes of furniture. None of it gets a box. In metres."""
