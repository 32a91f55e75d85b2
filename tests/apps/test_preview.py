from pathlib import Path

import cv2
import numpy as np
import tifffile

GREEN = [46, 160, 110]


def preview(halotile, pixels, *options, **how):
    tifffile.imwrite("in.tif", pixels, photometric="minisblack")
    said = halotile("preview", "in.tif", "-o", "pictures/p.png", *options, **how).stdout
    return cv2.imread("pictures/p.png")[..., ::-1].astype(int), said


def test_a_ramp_is_shrunk_and_stretched_without_a_device(halotile, no_opencl):
    ramp = np.tile(np.arange(1000, 3999, dtype="uint16"), (700, 1))
    ramp[:300, 1500:1800] = 0
    ramp[600, 5] = 65535
    picture, said = preview(halotile, ramp, "--nodata=0", env=no_opencl)
    assert picture.shape == (234, 1000, 3)
    assert np.abs(picture[-1, :, 0] - np.linspace(0, 255, 1000)).max() < 4
    assert (picture[:100, 500:600] == GREEN).all()
    assert "nodata green" in said


def test_signed_values_diverge_from_white(halotile):
    picture, said = preview(halotile, np.tile(np.float32([-5, 0, 5]), (3, 1)))
    (red, _, blue), zero, positive = picture[0, ::200]
    assert blue > red and zero.min() > 240 and positive[0] > positive[2]
    assert "blue -5, white 0, red 5" in said


def test_a_frame_and_a_region(halotile, noise):
    stack = noise((5, 45, 70))
    chosen, _ = preview(halotile, stack, "--frames=3:4", "--region=10,5,30,20")
    assert (chosen == preview(halotile, stack[3, 5:25, 10:40])[0]).all()


def test_before_and_after(halotile, noise):
    picture, said = preview(halotile, noise((900, 900)), "-f", "gaussian:sigma=2")
    assert picture.shape == (596, 1200, 3)
    assert picture[:, :596].std() > 5 * picture[:, 604:].std()
    assert "region 152,152,596,596" in said


def test_only_previews_are_replaced(halotile, noise):
    tifffile.imwrite("in.tif", noise())
    cv2.imwrite("photo.png", noise())
    assert "--overwrite" in halotile.fails("preview", "in.tif", "-o", "photo.png")
    halotile("preview", "in.tif", "-o", "photo.png", "--overwrite")
    Path("in.tif").rename("scan.png")
    assert "another name" in halotile.fails("preview", "scan.png", "-o", "scan.png", "--overwrite")
    assert ".png" in halotile.fails("preview", "scan.png", "-o", "p.jpg", status=2)
