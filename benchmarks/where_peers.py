"""The usual ways to find defects and to segment, with our estimators' methods."""

import numpy as np
from scipy import ndimage
from skimage import feature, future
from sklearn.ensemble import RandomForestClassifier


class PatchCore:
    """The recipe of Roth and others (CVPR 2022) on a ResNet-50, at the images' own size.

    It needs torch and timm, and downloads the network's weights.
    """

    def __init__(self, examples=2500, candidates=25_000):
        import timm
        import torch

        torch.set_num_threads(1)
        self.torch, self.examples, self.candidates = torch, examples, candidates
        self.network = timm.create_model(
            "resnet50.a1_in1k", pretrained=True, features_only=True, out_indices=(2, 3)
        ).eval()

    def patches(self, image):
        """Return the (rows, cols, 1536) features of layers 2 and 3, pooled over 3x3."""
        torch, functional = self.torch, self.torch.nn.functional
        rgb = (np.atleast_3d(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.inference_mode():
            layers = self.network(torch.from_numpy(rgb[None]).float().permute(0, 3, 1, 2))
            fine, coarse = (functional.avg_pool2d(layer, 3, 1, 1) for layer in layers)
            coarse = functional.interpolate(coarse, fine.shape[2:], mode="bilinear")
            return torch.cat([fine, coarse], 1)[0].permute(1, 2, 0).numpy()

    def fit(self, images):
        rng, each = np.random.default_rng(0), self.candidates // len(images)
        rows = np.vstack(
            [rng.permutation(self.patches(image).reshape(-1, 1536))[:each] for image in images]
        )
        # The coreset is chosen greedily, in a random projection.
        points = rows @ rng.normal(size=(1536, 128)).astype(np.float32)
        squares, gaps, chosen = (points**2).sum(axis=1), np.inf, [0]
        while len(chosen) < min(self.examples, len(rows)):
            gaps = np.minimum(
                gaps, squares + squares[chosen[-1]] - 2 * (points @ points[chosen[-1]])
            )
            chosen.append(gaps.argmax())
        self.bank = rows[chosen]
        self.squares = (self.bank**2).sum(axis=1)
        return self

    def anomaly_maps(self, images):
        maps = []
        for image in images:
            patches = self.patches(image)
            rows = patches.reshape(-1, 1536)
            squares = (self.squares - 2 * (rows @ self.bank.T)).min(axis=1) + (rows**2).sum(axis=1)
            distances = self.torch.from_numpy(
                np.sqrt(squares.clip(0)).reshape(1, 1, *patches.shape[:2])
            )
            full = self.torch.nn.functional.interpolate(distances, image.shape[:2], mode="bilinear")
            maps.append(ndimage.gaussian_filter(full[0, 0].numpy(), 4))
        return maps


class Forest:
    """The trainable segmentation of scikit-image's gallery."""

    def features(self, image):
        return feature.multiscale_basic_features(
            image, edges=False, sigma_min=1, sigma_max=16, workers=1
        )

    def fit(self, images, labels):
        rows = np.vstack(
            [self.features(image)[own > 0] for image, own in zip(images, labels, strict=True)]
        )
        forest = RandomForestClassifier(50, max_depth=10, max_samples=0.05, random_state=0)
        self.forest = forest.fit(rows, np.concatenate([own[own > 0] for own in labels]))
        return self

    def predict(self, images):
        return [future.predict_segmenter(self.features(image), self.forest) for image in images]
