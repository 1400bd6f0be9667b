"""Towers on a grid of plots, and how a pinhole camera sees them. x is east, y is north and z is up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from string import ascii_uppercase
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from pytest_vibevideo.families.kit.canvas import fixed_point
from pytest_vibevideo.families.kit.palette import HEIGHT, WIDTH, Color

Vectors = NDArray[np.float64]

STOREY, HALF_SIDE, FOCAL_LENGTH = 0.5, 0.35, 520
_FOOTPRINT = HALF_SIDE * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_WALL_NORMALS = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])


class Tower(BaseModel):
    column: int
    row: int
    storeys: int
    color: Color

    @property
    def plot(self) -> str:
        return f"{ascii_uppercase[self.column]}{self.row + 1}"

    @property
    def middle(self) -> Vectors:
        return np.array([self.column + 0.5, self.row + 0.5])

    def corners(self, low: float, high: float) -> Vectors:
        """Of the part between two floors: four below, and then the four above them."""
        return _corners(self.column, self.row, low, high)


@cache
def _corners(column: int, row: int, low: float, high: float) -> Vectors:
    footprint = _FOOTPRINT + np.array([column + 0.5, row + 0.5])
    return np.array([(*corner, floor * STOREY) for floor in (low, high) for corner in footprint])


class Pose(NamedTuple):
    azimuth: float
    elevation: float
    distance: float


class Face(NamedTuple):
    outline: Vectors
    """On screen. A wall's starts with its two lower corners."""
    side: int
    """From 0 to 3 for the walls, and 4 for the roof."""


@dataclass(frozen=True)
class Camera:
    target: Vectors
    pose: Pose
    size: tuple[int, int] = (WIDTH, HEIGHT)
    focal_length: float = FOCAL_LENGTH
    roll: float = 0
    """In radians."""

    @cached_property
    def _axes(self) -> Vectors:
        """Right, down and forward."""
        azimuth, elevation = math.radians(self.pose.azimuth), math.radians(self.pose.elevation)
        forward = -np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]) * math.cos(elevation)
        right = np.array([-math.sin(azimuth), math.cos(azimuth), 0])
        down, cosine, sine = np.cross(forward, right), math.cos(self.roll), math.sin(self.roll)
        return np.array([cosine * right + sine * down, cosine * down - sine * right, forward])

    @cached_property
    def position(self) -> Vectors:
        return np.asarray(self.target - self.pose.distance * self._axes[2])

    def project(self, points: Vectors) -> Vectors:
        seen = (points - self.position) @ self._axes.T
        return np.asarray(self.focal_length * seen[:, :2] / seen[:, 2:] + np.array(self.size) / 2)

    def far_to_near(self, towers: list[Tower]) -> list[Tower]:
        """On a grid, a tower can hide only those that are more steps from the camera than it is."""
        x, y, _ = self.position.tolist()
        return sorted(towers, key=lambda tower: -abs(tower.column + 0.5 - x) - abs(tower.row + 0.5 - y))

    def faces(self, tower: Tower) -> Iterator[Face]:
        """Those that are turned to the camera, which is above every roof."""
        corners = self.project(tower.corners(0, tower.storeys))
        for side in np.flatnonzero(_WALL_NORMALS @ (self.position[:2] - tower.middle) > HALF_SIDE).tolist():
            yield Face(corners[[side, (side + 1) % 4, (side + 1) % 4 + 4, side + 4]], side)
        yield Face(corners[4:], 4)

    def silhouette(self, tower: Tower, low: float, high: float) -> NDArray[np.int32]:
        """Of the part between two floors, in OpenCV's fixed point."""
        return np.asarray(cv2.convexHull(fixed_point(self.project(tower.corners(low, high)))), np.int32)

    def depth_ranks(self, towers: list[Tower]) -> NDArray[np.uint8]:
        """For each pixel, the place from 1 in `far_to_near` of the tower that it shows, or 0."""
        ranks = np.zeros(self.size[::-1], np.uint8)
        for rank, tower in enumerate(self.far_to_near(towers), 1):
            cv2.fillConvexPoly(ranks, self.silhouette(tower, 0, tower.storeys), (rank,), cv2.LINE_8, 4)
        return ranks


class District(BaseModel):
    side: int
    """Plots along each edge."""
    towers: list[Tower]
    path: list[tuple[float, Pose]]
    """The camera's poses, each with its time."""

    @property
    def target(self) -> Vectors:
        return np.array([self.side / 2, self.side / 2, 0.8])

    def camera(self, time_s: float) -> Camera:
        times, poses = zip(*self.path, strict=True)
        return Camera(self.target, Pose(*(float(np.interp(time_s, times, values)) for values in np.array(poses).T)))
