"""Named configs. The wheel ships this folder as `fractaldb_gen.presets`."""
