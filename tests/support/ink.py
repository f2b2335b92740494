"""Drawn letters, and their region maps, for tests of background suppression."""

import cv2
import numpy as np

from holotext_mm.method.maps import Maps

DARK, LIGHT = (30, 20, 60), (230, 220, 200)


def draw_letters(shape, tops, lefts, height=24):
    """Return a mask of hollow rectangles, 2/3 as wide as high, at every (top, left)."""
    ink = np.zeros(shape, bool)
    stroke, width = max(height // 6, 1), height * 2 // 3
    for y in tops:
        for x in lefts:
            ink[y : y + height, x : x + width] = True
            ink[y + stroke : y + height - stroke, x + stroke : x + width - stroke] = False
    return ink


TWO_LINES = draw_letters((320, 320), (130, 166), range(60, 260, 22))


def render_ink(ink, colors=(DARK, LIGHT)):
    """Return an RGB image of the mask. `colors` is (ink, background)."""
    return np.where(ink[..., None], *colors).astype(np.uint8)


def make_region_map(ink):
    """Return a region map that extends 10 pixels beyond the ink."""
    return cv2.dilate(ink.astype(np.float32), np.ones((21, 21), np.uint8))


def make_ink_maps(ink, **layers):
    """Return the rendered ink with its region map. `layers` add to or replace that map."""
    return Maps(render_ink(ink), dict(region=make_region_map(ink)) | layers)


def compute_mask_iou(first, second):
    return (first & second).sum() / (first | second).sum()
