# The stock VoteNet for SUN RGB-D, on this folder as data/fractal in a checkout of MMDetection3D.
_base_ = ["../../configs/votenet/votenet_8xb16_sunrgbd-3d.py"]
custom_imports = {"imports": ["data.fractal.fractal_dataset"]}


def read_facts() -> dict:
    import json
    import pathlib

    return json.loads(pathlib.Path("data/fractal/facts.json").read_bytes())


facts = read_facts()
sizes = facts["sizes"]
coder = {"num_sizes": len(sizes), "mean_sizes": sizes}
model = {
    "bbox_head": {"num_classes": len(sizes), "bbox_coder": coder},
    # With many classes, a copy of each box for each of them would fill the memory.
    "test_cfg": {"per_class_proposal": facts["per_class_proposal"]},
}

fractal = {
    "type": "FractalDataset",
    "data_root": "data/fractal/",
    "metainfo": None,
    "modality": {"use_lidar": True, "use_camera": False},
}
train_dataloader = {
    "dataset": {"times": 1, "dataset": dict(fractal, ann_file="fractal_infos_train.json")}
}
val_dataloader = {"dataset": dict(fractal, ann_file="fractal_infos_val.json")}
test_dataloader = val_dataloader
val_evaluator = {"type": "FractalMetric"}
test_evaluator = val_evaluator
