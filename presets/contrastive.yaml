# The paper's scenes at 200,000 points, for FAC. 0.3 GB.
# That is enough for two views of 100,000 that share 20,000, with a background for FAC's
# foreground masks. Models have more points too, so that a scene rarely repeats one.
categories: {n: 1000, sigma: 0.15, points: 20000}
instances: {per_category: 1000, recipe_only: true}
scenes: {n: 10000, val: 1000, lambda: 15, points: 200000, background: 0.3, recipe_only: true}
