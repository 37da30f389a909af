"""The stand-in for `tf.transformations`. Quaternions are x, y, z, w, and matrices are 4 x 4."""

import warnings
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import composed

__all__ = [
    "concatenate_matrices",
    "euler_from_matrix",
    "euler_from_quaternion",
    "euler_matrix",
    "identity_matrix",
    "inverse_matrix",
    "quaternion_about_axis",
    "quaternion_conjugate",
    "quaternion_from_euler",
    "quaternion_from_matrix",
    "quaternion_inverse",
    "quaternion_matrix",
    "quaternion_multiply",
    "rotation_matrix",
    "translation_from_matrix",
    "translation_matrix",
    "unit_vector",
    "vector_norm",
]

inverse_matrix, vector_norm = np.linalg.inv, np.linalg.norm


def quaternion_from_euler(ai: float, aj: float, ak: float, axes: str = "sxyz") -> Array:
    return np.asarray(Rotation.from_euler(_sequence(axes), [ai, aj, ak]).as_quat())


def euler_from_quaternion(quaternion: ArrayLike, axes: str = "sxyz") -> tuple[float, ...]:
    return euler_from_matrix(quaternion_matrix(quaternion), axes)


def euler_matrix(ai: float, aj: float, ak: float, axes: str = "sxyz") -> Array:
    return quaternion_matrix(quaternion_from_euler(ai, aj, ak, axes))


def euler_from_matrix(matrix: ArrayLike, axes: str = "sxyz") -> tuple[float, ...]:
    rotation = Rotation.from_quat(quaternion_from_matrix(matrix))
    with warnings.catch_warnings(action="ignore"):  # of gimbal lock, where any answer will do
        return tuple(rotation.as_euler(_sequence(axes)).tolist())


def quaternion_matrix(quaternion: ArrayLike) -> Array:
    matrix, numbers = identity_matrix(), np.array(quaternion, float)
    if numbers.any():  # that of a new message is all zeros
        matrix[:3, :3] = Rotation.from_quat(numbers).as_matrix()
    return matrix


def quaternion_from_matrix(matrix: ArrayLike) -> Array:
    return np.asarray(Rotation.from_matrix(np.asarray(matrix)[:3, :3]).as_quat())


def quaternion_about_axis(angle: float, axis: ArrayLike) -> Array:
    return np.append(unit_vector(axis) * np.sin(angle / 2), np.cos(angle / 2))


def quaternion_multiply(quaternion1: ArrayLike, quaternion0: ArrayLike) -> Array:
    return np.array(composed(*np.array([quaternion1, quaternion0], float).tolist()))


def quaternion_conjugate(quaternion: ArrayLike) -> Array:
    return np.asarray(np.multiply(quaternion, (-1.0, -1.0, -1.0, 1.0)))


def quaternion_inverse(quaternion: ArrayLike) -> Array:
    return np.asarray(quaternion_conjugate(quaternion) / np.sum(np.square(quaternion)))


def identity_matrix() -> Array:
    return np.identity(4)


def rotation_matrix(angle: float, direction: ArrayLike) -> Array:
    return quaternion_matrix(quaternion_about_axis(angle, direction))


def translation_matrix(direction: ArrayLike) -> Array:
    matrix = identity_matrix()
    matrix[:3, 3] = np.asarray(direction)[:3]
    return matrix


def translation_from_matrix(matrix: ArrayLike) -> Array:
    return np.array(matrix)[:3, 3]


def concatenate_matrices(*matrices: Array) -> Array:
    return reduce(np.matmul, matrices, identity_matrix())


def unit_vector(data: ArrayLike) -> Array:
    return np.asarray(np.asarray(data, float) / np.linalg.norm(np.asarray(data, float)))


def _sequence(axes: str) -> str:
    """SciPy writes static axes, such as "sxyz", in small letters, and rotating ones in capitals."""
    return axes[1:].upper() if axes[0] == "r" else axes[1:]
