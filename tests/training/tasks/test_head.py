"""Which rows of the last layer another network takes, judged by what it then predicts."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from fractaldb_gen.training.labels import Labels, named_by_label
from fractaldb_gen.training.tasks.detect import head


def labels(names, templates=None, bins=12, origin="a"):
    names = names.split()
    sizes = np.random.default_rng(len(names)).uniform(0.3, 2, (templates or len(names), 3))
    return Labels(names, (origin,), bins, sizes.astype(np.float32), abstract=named_by_label(names))


def outputs_after_keeping(new, old, old_is_known=True):
    """For one input: the outputs of the fresh layer, the old one and the one that took its rows."""
    torch.manual_seed(0)
    fresh, old_rows = (torch.randn(sum(head.part_sizes(one)), 9) for one in (new, old))
    rows = fresh.clone()
    head.keep_rows(rows, new, old_rows, old if old_is_known else None)
    x = torch.cat([torch.randn(8), torch.ones(1)])
    pairs = (fresh, new), (old_rows, old), (rows, new)
    return [head.split(layer @ x, own, 0) for layer, own in pairs]


def sizes(outputs, own):
    return torch.tensor(own.templates) * (1 + outputs.size_residuals)


def test_classes_keep_their_rows_by_name_and_predict_the_same_sizes():
    new, old = labels("sofa Night_stand bed"), labels("bed chair lamp nightstand")
    fresh, before, after = outputs_after_keeping(new, old)
    assert_close(after[:4], before[:4])
    assert_close(after.class_scores[1:], before.class_scores[[3, 0]])
    assert_close(after.size_scores[1:], before.size_scores[[3, 0]])
    assert_close(sizes(after, new)[1:], sizes(before, old)[[3, 0]])
    assert_close([part[0] for part in after[4:]], [part[0] for part in fresh[4:]])


def test_one_template_for_all_classes_gives_each_shared_class_its_size():
    new, old = labels("sofa chair bed"), labels("bed chair", templates=1)
    fresh, before, after = outputs_after_keeping(new, old)
    assert_close(sizes(after, new)[1:], sizes(before, old).expand(2, 3))
    assert_close(after.size_scores[1:], before.class_scores[[1, 0]])
    assert_close(after.size_residuals[0], fresh.size_residuals[0])


def test_templates_of_classes_cannot_become_one_for_all():
    fresh, _, after = outputs_after_keeping(labels("bed chair", templates=1), labels("bed chair"))
    assert_close(after.size_residuals, fresh.size_residuals)


@pytest.mark.parametrize("origin", ["a", "another seed"])
def test_numbered_categories_are_the_same_only_from_one_origin(origin):
    new, old = labels("000000 000001", 1, origin=origin), labels("000000 000001 000002", 1)
    fresh, before, after = outputs_after_keeping(new, old)
    assert_close(after.class_scores, (before if origin == "a" else fresh).class_scores[:2])
    assert_close(sizes(after, new), sizes(before, old))


def test_other_heading_bins_start_fresh():
    fresh, before, after = outputs_after_keeping(labels("bed", bins=1), labels("bed"))
    assert_close(after[:4], before[:2] + fresh[2:4])


@pytest.mark.parametrize(("old_names", "kept_parts"), [("a b", 4), ("a b c", 2)])
def test_a_layer_of_unknown_classes_gives_no_size_or_class(old_names, kept_parts):
    fresh, before, after = outputs_after_keeping(labels("a b"), labels(old_names), False)
    assert_close(after[:], before[:kept_parts] + fresh[kept_parts:])
