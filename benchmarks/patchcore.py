"""PatchCore, the usual way to find defects, with the methods of `TextureAnomalyDetector`."""

import numpy as np
import timm
import torch
from scipy import ndimage
from torch.nn import functional

#: The size of the memory bank, and the number of patches that it is chosen from.
EXAMPLES, CANDIDATES = 2500, 25_000


class PatchCore:
    """The recipe of Roth and others (CVPR 2022) on a ResNet-50, at the images' own size.

    It downloads the network's weights. The paper sets no threshold. Here it is the highest score
    of any training image, measured against the examples that come from the other images.
    """

    def __init__(self):
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        network = timm.create_model(
            "resnet50.a1_in1k", pretrained=True, features_only=True, out_indices=(2, 3)
        )
        self.network = network.eval().to(memory_format=torch.channels_last)

    def layers(self, image):
        """Return layers 2 and 3, pooled over 3x3, each as (rows, cols, channels)."""
        rgb = (np.atleast_3d(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        layers = self.network(torch.from_numpy(rgb[None]).float().permute(0, 3, 1, 2))
        return [functional.avg_pool2d(layer, 3, 1, 1)[0].permute(1, 2, 0) for layer in layers]

    def fit(self, images):
        rng, each = np.random.default_rng(0), CANDIDATES // len(images)
        layers = [self.layers(image) for image in images]
        parts = []
        for fine, coarse in layers:
            patches = torch.cat([fine, resized(coarse, fine.shape[:2])], 2).flatten(0, 1)
            parts.append(patches[rng.permutation(len(patches))[:each]].numpy())
        rows = np.vstack(parts)
        sources = np.repeat(np.arange(len(images)), [len(part) for part in parts])
        # The coreset is chosen greedily, in a random projection.
        points = rows @ rng.normal(size=(rows.shape[1], 128)).astype(np.float32)
        squares, gaps, chosen = (points**2).sum(axis=1), np.inf, [0]
        while len(chosen) < min(EXAMPLES, len(rows)):
            last = chosen[-1]
            gaps = np.minimum(gaps, squares + squares[last] - 2 * (points @ points[last]))
            chosen.append(gaps.argmax())
        self.bank = torch.from_numpy(rows[chosen])
        self.squares = self.bank.square().sum(1)
        self.threshold = max(
            self.distances(own, image.shape[:2], torch.from_numpy(sources[chosen] == index)).max()
            for index, (image, own) in enumerate(zip(images, layers, strict=True))
        )
        return self

    def distances(self, layers, shape, is_left_out=None):
        """Return the smoothed map of each patch's distance from its nearest example."""
        fine, coarse = layers
        size, split = fine.shape[:2], fine.shape[2]
        # Interpolation is linear, so layer 3 can meet the bank before it is enlarged.
        squares = resized(self.squares - (2 * coarse) @ self.bank[:, split:].T, size)
        squares -= (2 * fine) @ self.bank[:, :split].T
        if is_left_out is not None:
            squares[..., is_left_out] = torch.inf
        own = fine.square().sum(2) + resized(coarse, size).square().sum(2)
        nearest = (squares.amin(2) + own).clip(0).sqrt()
        return ndimage.gaussian_filter(resized(nearest[..., None], shape)[..., 0].numpy(), 4)

    def anomaly_maps(self, images):
        return [
            self.distances(self.layers(image), image.shape[:2]) / self.threshold for image in images
        ]

    def score_samples(self, images):
        return -np.array([heat.max() for heat in self.anomaly_maps(images)])


def resized(values, shape):
    """Interpolate (rows, cols, channels) values to this number of rows and columns."""
    planes = functional.interpolate(values[None].permute(0, 3, 1, 2), shape, mode="bilinear")
    return planes[0].permute(1, 2, 0)
