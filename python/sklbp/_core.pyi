from collections.abc import Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Faults: TypeAlias = list[tuple[int, str, bool]]
_Images: TypeAlias = tuple[_Array, _Array | None]
_Box: TypeAlias = Sequence[Sequence[int]]
_Piece: TypeAlias = tuple[_Array, _Array | None, _Box, _Box]
_Smoothing: TypeAlias = tuple[int, float, int]
_Windows: TypeAlias = tuple[int, int, float]

__all__ = [
    "Plan",
    "Ring",
    "__version__",
    "chi2_distances",
    "chi2_neighbors",
    "cooccurrence_matrix",
    "count",
    "describe",
    "describe_labels",
    "describe_windows",
    "finish",
    "gain_to_bytes",
    "gather",
    "lbp_codes",
    "learn",
    "local_binary_pattern",
    "merge",
    "next_pass",
    "pattern_codes",
    "piece_windows",
    "scale_selective_shares",
    "simd_levels",
    "split_color",
    "start",
    "tame_extremes",
    "thread_count",
    "use_simd_level",
]
__version__: str

@final
class Ring:
    def __new__(cls, points: int, radius: float, square: bool) -> Ring: ...
    @property
    def points(self) -> int: ...
    @property
    def radius(self) -> float: ...
    @property
    def margin(self) -> int: ...

@final
class Plan:
    @property
    def bins(self) -> int: ...
    @property
    def margins(self) -> list[int]: ...
    @property
    def halo(self) -> list[int]: ...
    def names(self) -> list[str]: ...
    def selection(self, kept: Sequence[int]) -> Plan: ...
    @staticmethod
    def histogram(rings: Sequence[Ring], method: str, normalize: bool) -> Plan: ...
    @staticmethod
    def top(
        rings: Sequence[tuple[int, float, Sequence[float]]], method: str, normalize: bool
    ) -> Plan: ...
    @staticmethod
    def local_cooccurrence(
        rings: Sequence[Ring],
        scales: int,
        sigma: float,
        kernel_size: int,
        pair_window: int,
        exponent: float,
        pool: bool,
    ) -> Plan: ...
    @staticmethod
    def sorted(
        rings: Sequence[Ring], distance: int | None, sign: bool, magnitude: bool, split: bool
    ) -> Plan: ...
    @staticmethod
    def surface(rings: Sequence[Ring]) -> Plan: ...
    @staticmethod
    def dense(
        rings: Sequence[Ring],
        mean: float,
        spread: float,
        contrasts: Sequence[float],
        parts: Sequence[bool],
    ) -> Plan: ...
    @staticmethod
    def values(name: str, levels: int) -> Plan: ...
    @staticmethod
    def ternary(rings: Sequence[Ring], threshold: float) -> Plan: ...
    @staticmethod
    def completed(rings: Sequence[Ring], scheme: str) -> Plan: ...
    @staticmethod
    def non_redundant(rings: Sequence[Ring]) -> Plan: ...
    @staticmethod
    def gradient(rings: Sequence[Ring]) -> Plan: ...
    @staticmethod
    def adjacent(settings: Sequence[Sequence[int]], cross: bool, invariant: bool) -> Plan: ...
    @staticmethod
    def multiscale(inner: Ring, outer: Ring, centre: bool) -> Plan: ...
    @staticmethod
    def median_robust(rings: Sequence[Ring], num: bool) -> Plan: ...
    @staticmethod
    def letrist(sigmas: Sequence[float], ratio: float, threshold: float) -> Plan: ...
    @staticmethod
    def grouped_order(rings: Sequence[Ring], sides: Sequence[int]) -> Plan: ...
    @staticmethod
    def completed_inversion(rings: Sequence[Ring]) -> Plan: ...
    @staticmethod
    def sorted_gradient(scales: Sequence[Sequence[Ring]]) -> Plan: ...
    @staticmethod
    def gradient_threshold(rings: Sequence[Ring], method: str) -> Plan: ...
    @staticmethod
    def discriminative(ring: Ring, threshold: float | None) -> Plan: ...
    @staticmethod
    def scale_selective(
        rings: Sequence[Ring], smoothing: _Smoothing, kept: Sequence[Sequence[int]]
    ) -> Plan: ...
    @staticmethod
    def projected(
        name: str, radius: int, projections: Sequence[float], words: Sequence[float]
    ) -> Plan: ...

def describe(
    plan: Plan, stacks: Sequence[_Images], grid: Sequence[int], workers: int | None
) -> tuple[NDArray[np.float64], _Faults]: ...
def describe_labels(
    plan: Plan,
    images: _Images,
    label_image: _Array,
    grid: Sequence[int],
    context: bool,
    workers: int | None,
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.float64], _Faults]: ...
def describe_windows(
    plan: Plan, images: _Images, windows: _Windows, out: _Array, workers: int | None
) -> None: ...
def start(plan: Plan, sample: _Array, whole: _Box, finds_frames: bool) -> bytes: ...
def next_pass(known: bytes) -> bool | None: ...
def gather(plan: Plan, known: bytes, piece: _Piece) -> bytes: ...
def count(plan: Plan, known: bytes, piece: _Piece, grid: Sequence[int]) -> bytes: ...
def merge(first: bytes, second: bytes) -> bytes: ...
def learn(plan: Plan, known: bytes, findings: bytes) -> bytes: ...
def finish(plan: Plan, tally: bytes) -> tuple[NDArray[np.float64], _Faults]: ...
def piece_windows(
    plan: Plan, known: bytes, piece: _Piece, windows: _Windows, out: _Array
) -> None: ...
def scale_selective_shares(
    rings: Sequence[Ring], smoothing: _Smoothing, images: _Images, workers: int | None
) -> list[tuple[NDArray[np.uint32], NDArray[np.float64]]]: ...
def tame_extremes(planes: _Array, mask: _Array | None) -> list[tuple[Any, Any]]: ...
def gain_to_bytes(planes: _Array, mask: _Array | None) -> float | None: ...
def split_color(planes: _Array, gain: float | None, gray: _Array, hues: _Array | None) -> None: ...
def local_binary_pattern(
    image: _Array,
    ring: tuple[int, float],
    method: str,
    tolerant: bool,
    out: _Array,
    workers: int | None,
) -> None: ...
def lbp_codes(
    image: _Array,
    mask: _Array | None,
    ring: Ring,
    method: str,
    border: tuple[str, bytes],
    out: _Array,
    missing: _Array | None,
    workers: int | None,
) -> None: ...
def pattern_codes(points: int, method: str) -> NDArray[np.uint32]: ...
def cooccurrence_matrix(
    codes: _Array,
    mask: _Array | None,
    offsets: Sequence[Sequence[int]],
    levels: int | None,
    workers: int | None,
) -> tuple[NDArray[np.uint64], int]: ...
def chi2_distances(x: _Array, y: _Array, out: _Array, workers: int | None) -> None: ...
def chi2_neighbors(
    x: _Array, y: _Array, distances: _Array, indices: _Array, workers: int | None
) -> None: ...
def simd_levels() -> list[str]: ...
def use_simd_level(name: str) -> None: ...
def thread_count(workers: int | None) -> int: ...
