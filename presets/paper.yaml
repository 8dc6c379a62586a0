# The paper's dataset: 10,000 scenes of fractals. 6.3 GB.
categories: {n: 1000, sigma: 0.15}
instances: {per_category: 1000, recipe_only: true}
scenes: {n: 10000, val: 1000, lambda: 15}
