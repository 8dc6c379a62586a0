"""The foreground and background regions that FAC contrasts."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from fractaldb_gen.core.arrays import Array, Integers

FOREGROUND, BACKGROUND = 20, 16
"""Regions are numbered from 0, with the foreground's first. Some may have no point."""

_FITTED = 2000  # points, in random order, that clusters are fitted to


def regions_of(xyz: Array, objects: Array) -> Integers:
    """Each point's region, or -1. `objects` has each point's object, or -1.

    The foreground is the objects with the most points. Where there are none, all points are
    clustered, and the least flat clusters are the foreground: floors and walls are flat.
    """
    is_background = objects < 0
    if is_background.all():
        clusters = _clustered(xyz, FOREGROUND + BACKGROUND)
        return _ranks(-_roughness(xyz, clusters))[clusters]

    regions = np.full(len(xyz), -1)
    ranks = _ranks(-np.bincount(objects[~is_background]))[objects[~is_background]]
    regions[~is_background] = np.where(ranks < FOREGROUND, ranks, -1)
    if is_background.any():
        regions[is_background] = FOREGROUND + _clustered(xyz[is_background], BACKGROUND)
    return regions


def _clustered(xyz: Array, count: int) -> Integers:
    """By k-means, from the first points."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of empty clusters, which do no harm
        centres, _ = kmeans2(xyz[:_FITTED], xyz[:count], minit="matrix")
    return np.asarray(vq(xyz, centres)[0], np.int64)


def _roughness(xyz: Array, clusters: Integers) -> Array:
    """The share of each cluster's variance that lies across its best plane."""
    roughness = np.zeros(FOREGROUND + BACKGROUND)
    for cluster in range(len(roughness)):
        own = xyz[clusters == cluster][:_FITTED]
        if len(own) > 3:
            variances = np.linalg.eigvalsh(np.cov(own.T))
            roughness[cluster] = variances[0] / (variances.sum() + 1e-12)
    return roughness


def _ranks(values: Array) -> Integers:
    return values.argsort(kind="stable").argsort()
