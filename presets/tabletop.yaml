# Depth frames of small things on tables, shelves and in bins.
categories: {family: [goods, solids], n: 12}
instances: {per_category: 400, val: 40, recipe_only: true}
scenes: {n: 10000, val: 1000, layout: table, sensor: depth, points: 20000, stand_ins: 0.15, recipe_only: true}
