# The first 250 of the paper's scenes, to try things. 0.2 GB.
categories: {n: 1000, sigma: 0.15}
instances: {per_category: 1000, recipe_only: true}
scenes: {n: 200, val: 50, lambda: 15}
