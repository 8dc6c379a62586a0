# The paper's largest dataset, of 100,000 scenes. 0.5 GB.
categories: {n: 1000, sigma: 0.15}
instances: {per_category: 1000, recipe_only: true}
scenes: {n: 100000, val: 1000, lambda: 15, recipe_only: true}
