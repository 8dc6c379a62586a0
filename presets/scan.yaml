# Whole flats, fused from many views, like ScanNet's.
categories: {family: [furniture, solids, harmonics], classes: scannet, n: 26}
instances: {per_category: 400, val: 40, recipe_only: true}
scenes: {n: 10000, val: 1000, layout: room, sensor: scan, points: 40000, recipe_only: true}
