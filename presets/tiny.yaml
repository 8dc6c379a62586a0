# Small scenes of a few fractals, for tests on a CPU.
categories: {n: 10, sigma: 0.15}
instances: {per_category: 100, val: 10, recipe_only: true}
scenes: {n: 1000, val: 100, lambda: 3, points: 4096, room: 6, max_objects: 16}
