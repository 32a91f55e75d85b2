"""Each step beside SciPy, under the rules of docs/accuracy.md."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from scipy import ndimage

PADDING = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap"}
CVAL = -2.5


def padded(function, pixels, border, margin=70):
    mode = {"mode": PADDING[border]} if border in PADDING else {"constant_values": CVAL}
    return function(np.pad(pixels.astype("float64"), margin, **mode))[
        margin:-margin, margin:-margin
    ]


def gaussian(sigma, **options):
    return lambda x: ndimage.gaussian_filter(x, sigma, **options)


STEPS = {
    "gaussian:sigma=2": gaussian(2),
    "gaussian:sigma=1,sigma_y=17": gaussian((17, 1)),
    "gaussian:sigma=17": gaussian(17),
    "gaussian:sigma_x=1.5,sigma_y=0,order_x=1": gaussian((0, 1.5), order=(0, 1)),
    "gaussian:sigma=2,order_x=2,order_y=3,truncate=2.5": gaussian(2, order=(3, 2), truncate=2.5),
    "box:size=4": lambda x: ndimage.uniform_filter(x, 4),
    "box:size=31": lambda x: ndimage.uniform_filter(x, 31),
    "sobel": lambda x: np.hypot(ndimage.sobel(x, 0), ndimage.sobel(x, 1)),
    "sobel:axis=x": lambda x: ndimage.sobel(x, 1),
    "sobel:axis=y": lambda x: ndimage.sobel(x, 0),
    "laplace": ndimage.laplace,
    "log:sigma=1.5": lambda x: ndimage.gaussian_laplace(x, 1.5),
    "dog:sigma=1": lambda x: gaussian(1)(x) - gaussian(1.6)(x),
    "unsharp:sigma=2,amount=0.5": lambda x: x + 0.5 * (x - gaussian(2)(x)),
}


def assert_within_accuracy(found, function, pixels, border):
    impulse = np.pad([[1.0]], 70)
    tolerance = 1e-5 * np.abs(function(impulse)).sum() * pixels.max()
    assert np.abs(found - padded(function, pixels, border)).max() <= tolerance


@pytest.fixture(params=[*PADDING, "constant"])
def border(request):
    return request.param


@pytest.fixture
def filtered(halotile, border):
    def run(pixels, *steps):
        tifffile.imwrite("in.tif", pixels, photometric="minisblack")
        options = [f"--border={border}", "--tile=50x20"] + [f"--cval={CVAL}"] * (
            border == "constant"
        )
        return halotile.result("in.tif", *options, steps=steps)

    return run


def test_linear_steps(filtered, noise, border):
    for step, function in STEPS.items():
        assert_within_accuracy(filtered(noise(), step), function, noise(), border)


@pytest.mark.parametrize("shape", [(3, 3), (4, 4), (1, 6), (9, 2), (15, 15), (20, 33)])
def test_kernels(filtered, noise, border, shape):
    weights = noise(shape, "float64")
    np.savetxt("k.txt", weights)
    for flag, function in [("false", ndimage.convolve), ("true", ndimage.correlate)]:
        found = filtered(noise(), f"kernel:file=k.txt,correlate={flag}")
        assert_within_accuracy(found, lambda x, f=function: f(x, weights), noise(), border)


def test_medians_are_exact(filtered, noise, border):
    for size in [3, 5, 7]:
        expected = padded(lambda x, s=size: ndimage.median_filter(x, s), noise(), border)
        assert_array_equal(filtered(noise(), f"median:size={size}"), expected)


def test_a_chain_on_a_stack(filtered, noise, border):
    stack = noise((3, 45, 70))
    for frame, found in zip(
        stack, filtered(stack, "median:size=3", "gaussian:sigma=2"), strict=True
    ):
        between = padded(lambda x: ndimage.median_filter(x, 3), frame, border)
        assert_within_accuracy(found, gaussian(2), between, border)


def test_a_raw_line_scan_gives_exact_int32(halotile, noise):
    pixels, weights = noise((112, 9216)), noise((5, 7), "int8")
    pixels.tofile("line.raw")
    np.savetxt("k.txt", weights, "%d")
    found = halotile.result("line.raw", "--raw=9216", "--dtype=int32", steps=["kernel:file=k.txt"])
    assert found.dtype == "int32"
    assert_array_equal(found, ndimage.convolve(pixels.astype("int64"), weights.astype("int64")))


def test_a_psf_image_needs_to_be_told_whether_to_normalize(halotile, noise):
    psf = noise((5, 4))
    tifffile.imwrite("psf.tif", psf, photometric="minisblack")
    tifffile.imwrite("in.tif", noise())
    command = ["filter", "in.tif", "-o", "out.tif", "-f", "kernel:file=psf.tif"]
    assert "normalize" in halotile.fails(*command, status=2)
    found = halotile.result("in.tif", steps=["kernel:file=psf.tif,normalize=true"])
    assert_within_accuracy(
        found, lambda x: ndimage.convolve(x, psf / psf.sum()), noise(), "reflect"
    )


def test_nodata_is_skipped_and_filled(halotile, noise):
    pixels = np.where(noise() % 7 == 0, 0, noise())
    tifffile.imwrite("in.tif", pixels)
    valid = pixels != 0
    expected = np.where(valid, gaussian(2)(pixels * 1.0) / gaussian(2)(valid * 1.0), np.nan)
    found = halotile.result("in.tif", "--nodata=0", steps=["gaussian:sigma=2"])
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    assert set(found.view("uint32")[~valid]) == {0x7FC00000}

    def middle(window):
        return np.sort(window[window != 0])[np.count_nonzero(window) // 2]

    medians = ndimage.generic_filter(pixels * 1.0, middle, 3)
    found = halotile.result("in.tif", "--nodata=0", steps=["median:size=3"])
    assert_array_equal(found, np.where(valid, medians, np.nan))
    found = halotile.result("in.tif", "--nodata=0", steps=["fill:size=3"])
    assert_array_equal(found, np.where(valid, pixels, medians))


def test_flatfield_averages_its_frames(halotile, noise):
    flats, darks = noise((6, 45, 70)), noise((2, 45, 70)) // 2
    for name, pixels in [("in", noise()), ("flat", flats), ("dark", darks)]:
        tifffile.imwrite(f"{name}.tif", pixels, photometric="minisblack")
    step = "flatfield:flat=flat.tif,flat_frames=0:2+4:6,dark=dark.tif"
    flat, dark = flats[[0, 1, 4, 5]].mean(0), darks.mean(0)
    expected = np.where(flat > dark, (noise() - dark) / np.maximum(flat - dark, 1e-9), np.nan)
    np.testing.assert_allclose(halotile.result("in.tif", steps=[step]), expected, rtol=1e-6)
    found = halotile.result("in.tif", steps=["flatfield:flat=flat.tif,rows=mean"])
    np.testing.assert_allclose(found, noise() / flats.mean((0, 1)), rtol=1e-6)


def test_an_overflow_leaves_no_output(halotile):
    tifffile.imwrite("in.tif", np.array([[1, 1, 1], [1, 1, 65535]], "uint16"))
    Path("k.txt").write_text("40000")
    assert "pixel 2,1" in halotile.refusal("in.tif", "-f", "kernel:file=k.txt", "--dtype=int32")
    tifffile.imwrite("in.tif", np.array([[2**24, 2**24 + 1]], "int32"))
    assert "pixel 1,0" in halotile.refusal("in.tif", "--dtype=int32")
