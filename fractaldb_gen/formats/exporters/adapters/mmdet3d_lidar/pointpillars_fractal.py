# KITTI's stock PointPillars, on this folder as data/fractal in a checkout of MMDetection3D.
_base_ = [
    "../../configs/_base_/models/pointpillars_hv_secfpn_kitti.py",
    "../../configs/_base_/schedules/cyclic-40e.py",
    "../../configs/_base_/default_runtime.py",
]
custom_imports = {"imports": ["data.fractal.fractal_dataset", "data.fractal.fractal_sweeps"]}


def read_facts() -> dict:
    import json
    import pathlib

    return json.loads(pathlib.Path("data/fractal/facts.json").read_bytes())


facts = read_facts()
limits = facts["range"]
grid = {"point_cloud_range": limits, "voxel_size": facts["voxel"]}
anchors = {
    "sizes": facts["sizes"],
    "ranges": [[*limits[:2], bottom, *limits[3:5], bottom] for bottom in facts["bottoms"]],
}
assigner = {
    "type": "Max3DIoUAssigner",
    "iou_calculator": {"type": "BboxOverlapsNearest3D"},
    "pos_iou_thr": 0.5,
    "neg_iou_thr": 0.35,
    "min_pos_iou": 0.01,  # a box that is thinner than the anchors' spacing still gets its best one
    "ignore_iof_thr": -1,
}
model = {
    "data_preprocessor": {"voxel_layer": dict(grid, max_voxels=(40000, 40000))},
    "voxel_encoder": grid,
    "middle_encoder": {"output_shape": [facts["pillars"]] * 2},
    "bbox_head": {"num_classes": len(facts["sizes"]), "anchor_generator": anchors},
    "train_cfg": {"assigner": [assigner] * len(facts["sizes"])},
    "test_cfg": {"nms_pre": 1000, "max_num": 500},  # KITTI's are for the camera's view alone
}

load = {"type": "LoadPointsFromFile", "coord_type": "LIDAR", "load_dim": 7, "use_dim": [0, 1, 2, 6]}
in_range = {"type": "PointsRangeFilter", "point_cloud_range": limits}
train_steps = [
    load,
    {"type": "LoadAnnotations3D"},
    {
        "type": "RandomFlip3D",
        "sync_2d": False,
        "flip_ratio_bev_horizontal": 0.5,
        "flip_ratio_bev_vertical": 0.5,
    },
    {
        "type": "GlobalRotScaleTrans",
        "rot_range": [-0.785, 0.785],
        "scale_ratio_range": [0.95, 1.05],
    },
    in_range,
    {"type": "Pack3DDetInputs", "keys": ["points", "gt_bboxes_3d", "gt_labels_3d"]},
]
val_steps = [load, in_range, {"type": "Pack3DDetInputs", "keys": ["points"]}]

fractal = {"type": "FractalSweeps", "data_root": "data/fractal/", "data_prefix": {"pts": "points"}}
train_dataloader = {
    "batch_size": 2,
    "num_workers": 4,
    "sampler": {"type": "DefaultSampler", "shuffle": True},
    "dataset": dict(fractal, ann_file="fractal_infos_train.json", pipeline=train_steps),
}
val_dataloader = {
    "batch_size": 1,
    "num_workers": 1,
    "sampler": {"type": "DefaultSampler", "shuffle": False},
    "dataset": dict(fractal, ann_file="fractal_infos_val.json", pipeline=val_steps, test_mode=True),
}
test_dataloader = val_dataloader
val_evaluator = {"type": "FractalMetric", "iou_thr": [0.25, 0.5, 0.7]}
test_evaluator = val_evaluator
default_hooks = {"checkpoint": {"interval": 1, "max_keep_ckpts": 1}}
