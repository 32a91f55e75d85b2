import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.array
import h5py
import halotile as ht
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

BLUR = ["gaussian:sigma=2"]


def python(script, **env):
    path = {"PYTHONPATH": str(Path(ht.__file__).parent.parent)}
    Path("script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "script.py"],
        env=os.environ | path | env,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_front_end_gives_the_same_bits(halotile, program, noise):
    pixels, weights = noise((300, 400)), noise((14, 15), "float64")
    tifffile.imwrite("in.tif", pixels)
    np.savetxt("k.txt", weights)
    texts = [*BLUR, "kernel:file=k.txt"]
    expected = halotile.result("in.tif", "--border=mirror", steps=texts)
    steps = [{"name": "gaussian", "sigma": 2}, {"name": "kernel", "weights": weights}]
    assert_array_equal(ht.apply(pixels, steps, border="mirror"), expected)

    assert ht.filter(Path("in.tif"), "py.tif", steps, border="mirror")["pixels"] == pixels.size
    Path("job.toml").write_text(
        f"input = 'in.tif'\noutput = 'job.tif'\nborder = 'mirror'\nfilter = {texts}"
    )
    ht.run("job.toml", tile=(64, 64))
    assert ht.run("job.toml")["files"][0]["status"] == "skipped"
    subprocess.run(
        [
            program.with_name("halotile-bench-library"),
            "in.tif",
            "cpp.tif",
            "border=mirror",
            "--",
            *texts,
        ],
        check=True,
    )
    for name in ["py.tif", "job.tif", "cpp.tif"]:
        assert_array_equal(tifffile.imread(name), expected)
    assert ht.info("py.tif")["record"]["options"]["border"] == "mirror"


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "u2", ">u2", "i2", "u4", ">i4", "i8", "f2", "f4", ">f8"]
)
def test_any_type_and_strides(noise, dtype):
    array = noise((6, 300, 40), dtype)
    array.flags.writeable = False
    for view in [
        array,
        array[0],
        array.transpose(0, 2, 1),
        array[::-2, 5::3, ::-1],
        array[None, :2],
    ]:
        assert_array_equal(ht.apply(view, "copy"), view.astype("float32"), strict=True)


def test_options_in_python_terms(noise, tmp_path):
    array = np.memmap(tmp_path / "pixels", "uint16", "w+", shape=(4, 20, 30, 3))
    array[:] = noise(array.shape)
    found = ht.apply(
        array, "copy", channel=1, frames=slice(1, None), region=(2, 3, 10, 5), dtype=np.int32
    )
    assert_array_equal(found, array[1:, 3:8, 2:12, 1].astype("int32"), strict=True)
    assert_array_equal(ht.apply(np.eye(3, dtype=bool), "copy"), np.eye(3))


def test_out(noise):
    pixels = noise((3, 600, 700), "float32")
    expected = ht.apply(pixels, BLUR)
    larger = np.zeros((3, 610, 711), "float32")
    for out in [
        np.empty_like(pixels),
        larger[:, 5:-5, 5:-6],
        np.empty_like(pixels, order="F"),
        pixels,
    ]:
        assert ht.apply(pixels, BLUR, out=out) is out
        assert_array_equal(out, expected)
    assert np.count_nonzero(larger) == np.count_nonzero(expected)
    with pytest.raises(ht.UsageError, match="shape"):
        ht.apply(pixels, BLUR, out=larger)


def test_a_mask_is_nodata(noise):
    masked = np.ma.masked_less(noise(), 9000)
    found = ht.apply(masked, BLUR)
    assert_array_equal(found.mask, masked.mask)
    assert_array_equal(found.data, ht.apply(masked.filled(0), BLUR, nodata=0))


def test_dask_and_threads(noise):
    pixels = noise((900, 800))
    expected = ht.apply(pixels, BLUR)
    blocks = dask.array.from_array(pixels, 256).map_overlap(ht.apply, 8, "reflect", steps=BLUR)
    assert blocks.dtype == "float32"
    assert_array_equal(blocks.compute(), expected)
    with ThreadPoolExecutor(6) as pool:
        for found in pool.map(lambda _: ht.apply(pixels, BLUR), range(12)):
            assert_array_equal(found, expected)


def test_errors_have_the_command_lines_messages(halotile, noise):
    with pytest.raises(ht.UsageError) as caught:
        ht.apply(noise(), "gaussian:sigma=-1")
    assert str(caught.value) in halotile.fails(
        "filter", "a", "-o", "b.h5", "-f", "gaussian:sigma=-1", status=2
    )
    with pytest.raises(ht.Error, match="absent.tif"):
        ht.filter("absent.tif", "out.tif", BLUR)
    with pytest.raises(ht.UsageError, match="border"):
        ht.apply(noise(), BLUR, boarder="wrap")
    with pytest.raises(ht.DeviceError, match="no device 99"):
        ht.apply(noise(), BLUR, devices=99)
    for weights in [[[1, 2], [3]], [], np.ones((2, 2, 2)), [[1j]]]:
        with pytest.raises(ht.UsageError, match="weights"):
            ht.apply(noise(), {"name": "kernel", "weights": weights})


def test_notes_are_warnings(noise):
    with pytest.warns(ht.Note, match="float32 cannot hold"):
        ht.apply(np.full((2, 2), 1e300), "copy")


def test_progress_ends_at_the_total_and_may_raise(noise):
    calls = []
    ht.apply(noise(), BLUR, progress=lambda *figures: calls.append(figures))
    assert calls[-1] == (noise().size, noise().size)
    with pytest.raises(ZeroDivisionError):
        ht.apply(noise((3000, 3000)), BLUR, progress=lambda done, _: done / 0, tile=(4, 4))


def test_ctrl_c_interrupts_even_after_a_first_build(halotile, tmp_path):
    script = """
import os, signal, sys, threading
import halotile
assert "numpy" not in sys.modules and "pocl" not in open("/proc/self/maps").read()
import numpy as np
pixels = np.ones((9000, 9000), "uint16")
halotile.apply(pixels[:9, :9], "copy")
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    halotile.apply(pixels, "copy", tile=(2, 2))
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python(script, XDG_CACHE_HOME=str(tmp_path / "cold")) == "interrupted\n"


def test_a_forked_child_gets_an_error_and_no_hang(halotile):
    script = """
import multiprocessing, halotile, numpy as np
def work(_=None):
    return halotile.apply(np.ones((9, 9)), "copy")
work()
try:
    multiprocessing.get_context("fork").Pool(1).apply(work)
except halotile.DeviceError as error:
    print(error)
"""
    assert "spawn" in python(script)


@pytest.mark.parametrize(
    "order", ["halotile, h5py, rasterio, cv2", "cv2, rasterio, h5py, halotile"]
)
def test_beside_other_imaging_libraries(halotile, noise, order):
    tifffile.imwrite("in.tif", noise())
    script = f"""
import {order}
halotile.filter("in.tif", "a.h5", "copy", compress="deflate")
with h5py.File("a.h5") as file:
    halotile.filter("a.h5", "b.tif", "copy")
    read = [file["data"][()], rasterio.open("b.tif").read(), cv2.imread("b.tif", -1)]
    print({{int(pixels.sum(dtype="float64")) for pixels in read}})
"""
    assert python(script) == f"{{{noise().sum()}}}\n"


def test_numbers_in_files_are_read_alike_in_every_locale(halotile):
    Path("source").write_text('LC_NUMERIC\ndecimal_point ","\nEND LC_NUMERIC\n')
    subprocess.run(["localedef", "-c", "-i", "source", "./comma"], capture_output=True)
    nodata = [(42113, "s", 0, "-99.5", True)]
    tifffile.imwrite("a.tif", np.ones((4, 4), "float32"), resolution=(2.5, 2.5), extratags=nodata)
    script = """
import halotile, locale
locale.setlocale(locale.LC_NUMERIC, "comma")
found = halotile.info("a.tif")
print(locale.str(0.5), found["nodata"], found["axes"][0]["step"])
"""
    assert python(script, LOCPATH=str(Path.cwd())) == "0,5 [-99.5] 0.4\n"


def test_hdf5_plugins_serve_the_module(halotile, noise):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=noise() // 4096, compression="lzf")
    ht.filter("in.h5", "out.tif", "copy")
    assert_array_equal(tifffile.imread("out.tif"), noise() // 4096)


def test_the_environment_is_left_as_it_was(halotile):
    script = """
import halotile, subprocess
before = subprocess.check_output("env")
halotile.devices()
print(subprocess.check_output("env") == before)
"""
    assert python(script) == "True\n"


def test_devices(halotile):
    assert ht.devices()[0]["name"] in halotile("devices").stdout


@pytest.mark.parametrize("option", ["report", "trace"])
def test_side_output_of_an_array_replaces_no_image_or_kernel(halotile, option):
    scan = np.arange(1200, dtype="uint16").reshape(30, 40)
    tifffile.imwrite("scan.tif", scan)
    with pytest.raises(ValueError, match="is an image"):
        ht.apply(scan, "copy", **{option: "scan.tif"})
    assert_array_equal(tifffile.imread("scan.tif"), scan)
    Path("k.txt").write_text("1 2 1")
    with pytest.raises(ht.Error, match="never replaced"):
        ht.apply(scan, "kernel:file=k.txt", **{option: "k.txt"})
    assert Path("k.txt").read_text() == "1 2 1"
