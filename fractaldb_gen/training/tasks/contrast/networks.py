"""PointContrast, Contrastive Scene Contexts and FAC as tasks.

The originals train by SGD on overlapping camera frames. These use the loop's optimiser, on two
random samples of one scene. PointContrast's views turn about any axis and CSC's about z, and FAC's
are flipped and scaled too.

FAC (Liu et al., CVPR 2023) is our reading of its abstract and supplement, which give no formulas. A
foreground point must pick its own region's mean feature in the other view, among the foreground's.
And after a Siamese network has described each region together with the like regions of the other
view, a foreground region must pick itself in the other view, among the background regions of both.
"""

from collections.abc import Iterable
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.loaders.augment import FAC, Augmentation
from fractaldb_gen.loaders.views import FAC_POINTS
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.batches import Batch, Samples
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.layers.points import pick
from fractaldb_gen.training.tasks.base import PointNetwork, Scores
from fractaldb_gen.training.tasks.contrast import losses
from fractaldb_gen.training.tasks.contrast.regions import BACKGROUND, FOREGROUND
from fractaldb_gen.training.tasks.contrast.samples import MOST_MATCHES, ViewSamples

Views = tuple[Tensor, Tensor]
"""Each view's features, (B, points, channels), of length 1."""

_CHANNELS = 32
_SCORED_MATCHES = 256  # of each scene
_NEAREST = 0.01  # of the other view's features


class Contrastive(PointNetwork):
    """Its score is the share of points whose match is among the other view's nearest 1%."""

    main_score = "matched"
    default_points = FAC_POINTS

    augmentation: ClassVar[Augmentation]
    needs_regions: ClassVar[bool] = False

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__(settings, labels, outputs=_CHANNELS)

    @classmethod
    def samples(cls, split: Split, settings: Training, *, training: bool) -> Samples:
        with_regions = training and cls.needs_regions
        return ViewSamples(
            split, settings, cls.augmentation, training=training, with_regions=with_regions
        )

    def forward(self, batch: Batch) -> Views:
        first = self.backbone_net.describe_points(batch["first"]).float()
        second = self.backbone_net.describe_points(batch["second"]).float()
        return functional.normalize(first, dim=-1), functional.normalize(second, dim=-1)

    def score(self, feed: Iterable[Batch], labels: Labels, *, any_class: bool) -> Scores:
        if any_class:
            raise UsageError("--any-class scores boxes, and this run matches points.")
        found = []
        for batch in feed:
            for first, second, matches in zip(*self(batch), batch["matches"], strict=True):
                anchors, partners = matches[:_SCORED_MATCHES].T
                cosines = first[anchors] @ second.T
                as_near = cosines >= cosines.gather(1, partners[:, None])  # a tie counts against
                found.append((as_near.sum(1) <= _NEAREST * len(second)).float().mean())
        return {"matched": torch.stack(found).mean().item(), "scenes": len(found)}


def _matched(views: Views, matches: Tensor) -> Views:
    return pick(views[0], matches[..., 0]), pick(views[1], matches[..., 1])


class PointContrast(Contrastive):
    """PointInfoNCE (Xie et al., ECCV 2020), over a sample of the whole batch's matches."""

    augmentation = Augmentation("", 180, 0, any_axis=True)

    def loss(self, outputs: Views, batch: Batch) -> dict[str, Tensor]:
        scenes = len(batch["matches"])
        matches = batch["matches"][:, : max(1, MOST_MATCHES // scenes)]
        anchors, partners = (features.flatten(0, 1) for features in _matched(outputs, matches))
        first_rows = torch.arange(scenes, device=matches.device) * outputs[0].shape[1]
        points = (first_rows[:, None] + matches[..., 0]).flatten()
        is_other = points[:, None] != points  # a small scene repeats its matches
        return {"loss": losses.point_info_nce(anchors, partners, is_other)}


class SceneContexts(Contrastive):
    """Contrastive Scene Contexts (Hou et al., CVPR 2021), within each scene."""

    augmentation = Augmentation("", 180, 0)

    def loss(self, outputs: Views, batch: Batch) -> dict[str, Tensor]:
        matched = _matched(outputs, batch["matches"])
        return {"loss": losses.scene_contexts(*matched, batch["match_xyz"], self.settings.voxel)}


class Fac(Contrastive):
    """Our reading of Foreground Aware Contrast (Liu et al., CVPR 2023), from its abstract."""

    augmentation = FAC
    needs_regions = True

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__(settings, labels)
        hidden = 4 * _CHANNELS
        self.siamese = nn.Sequential(
            nn.Linear(2 * _CHANNELS, hidden), nn.ReLU(), nn.Linear(hidden, _CHANNELS)
        )

    def loss(self, outputs: Views, batch: Batch) -> dict[str, Tensor]:
        regions = batch["regions"].unbind(1)
        count = FOREGROUND + BACKGROUND
        first, in_first = losses.region_means(outputs[0], regions[0], count)
        second, in_second = losses.region_means(outputs[1], regions[1], count)
        is_foreground = torch.arange(count, device=first.device) < FOREGROUND
        is_anchor = is_foreground & in_first & in_second
        grouping = losses.grouping(outputs[0], regions[0], second, is_anchor)
        grouping += losses.grouping(outputs[1], regions[1], first, is_anchor)

        related = self._related(first, second, in_second), self._related(second, first, in_first)
        is_background = torch.cat([in_first & ~is_foreground, in_second & ~is_foreground], 1)
        rest = (is_anchor, torch.cat(related, 1), is_background)
        background = losses.against_background(related[0], related[1], *rest)
        background += losses.against_background(related[1], related[0], *rest)
        terms = {"grouping": grouping / 2, "background": background / 2}
        return {"loss": terms["grouping"] + terms["background"]} | terms

    def _related(self, own: Tensor, others: Tensor, is_there: Tensor) -> Tensor:
        """Each region, described together with the other view's regions that are like it."""
        likeness = functional.normalize(losses.odds(own, others) * is_there[:, None], p=1, dim=-1)
        joined = torch.cat([own, likeness @ others], -1)
        return functional.normalize(own + self.siamese(joined), dim=-1)
