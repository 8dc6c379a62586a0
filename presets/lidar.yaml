# LiDAR sweeps of streets, like KITTI's.
categories: {family: [traffic, solids], n: 11}
instances: {per_category: 400, val: 40, recipe_only: true}
scenes: {n: 10000, val: 1000, layout: street, sensor: lidar, points: 170000, recipe_only: true}
