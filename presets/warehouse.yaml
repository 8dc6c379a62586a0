# Depth frames of racks and pallets, from a robot or forklift.
categories: {family: [freight, solids], n: 9}
instances: {per_category: 400, val: 40, recipe_only: true}
scenes: {n: 10000, val: 1000, layout: warehouse, sensor: depth, points: 20000, recipe_only: true}
