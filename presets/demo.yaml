# The first scenes of the paper preset. 0.2 GB.
categories: {n: 1000, sigma: 0.15}
instances: {per_category: 1000, recipe_only: true}
scenes: {n: 200, val: 50, lambda: 15}
