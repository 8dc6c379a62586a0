# Depth frames of furnished rooms, like SUN RGB-D's.
categories: {family: [furniture, solids, harmonics], classes: sunrgbd, n: 18}
instances: {per_category: 400, val: 40, recipe_only: true}
scenes: {n: 10000, val: 1000, layout: room, sensor: depth, points: 20000, recipe_only: true}
