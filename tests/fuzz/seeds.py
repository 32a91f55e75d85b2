"""Writes the first inputs of each fuzzer into a folder of its name."""

import io
import re
import struct
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile

ROOT = Path(__file__).resolve().parents[2]
PIXELS = np.arange(6 * 4 * 8, dtype="uint16").reshape(2, 3, 4, 8)


def tiff(pixels=PIXELS, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **({"photometric": "minisblack"} | options))
    return file.getvalue()


def description(data):
    return tifffile.TiffFile(io.BytesIO(data)).pages[0].description.encode()


def seeds():
    axes = {"axes": "TCYX", "unit": "um", "Info": "text", "Labels": list("abcdef")}
    stacks = [
        tiff(imagej=True, metadata=axes, resolution=(2, 2)),
        tiff(ome=True, metadata={"axes": "TCYX", "PhysicalSizeX": 2}),
        tiff(),
    ]
    geo = [(33550, "d", 3, (1, 1, 0)), (33922, "d", 6, (0,) * 6), (42113, "s", 0, "3")]
    geo += [
        (
            42112,
            "s",
            0,
            '<GDALMetadata><Item name="SCALE" sample="0" role="scale">2</Item></GDALMetadata>',
        )
    ]
    codecs = ["lzw", "packbits", "deflate", "zstd", "lzma"]
    tiffs = [
        tiff(PIXELS[0, 0], compression=codec, predictor=True, rowsperstrip=2) for codec in codecs
    ]
    tiffs += [
        tiff(
            PIXELS[0, 0].astype("f4"),
            compression="lzw",
            predictor=True,
            tile=(16, 16),
            byteorder=">",
        ),
        tiff(PIXELS[0], photometric="rgb", planarconfig="separate", bigtiff=True),
        tiff(PIXELS[0, 0], extratags=geo),
    ]
    data = bytes(np.arange(3000) // 7 % 19)
    help_text = subprocess.run(["halotile", "filter", "--help"], capture_output=True).stdout
    values = [b"1", b"2x3", b"1,2,3,4", b"1:5", b"cpu/2", b"512M", b"wrap", b"int16"]
    return {
        "steps": [
            b"gaussian:sigma=2,sigma_x=1,order_y=1,truncate=3",
            b"box:size=3",
            b"sobel:axis=x",
            b"dog:sigma=1,sigma2=2",
            b"log:sigma=1",
            b"unsharp:sigma=1,amount=2",
            b"fill:size=3",
            b"flatfield:flat=:/f,dark=:/d,flat_frames=0:2+4:6,rows=mean",
        ],
        "options": [
            name + b"=" + value
            for name in re.findall(rb"  --([a-z-]+)", help_text)
            for value in values
        ],
        "job": [
            path.read_bytes()
            for path in [*ROOT.glob("configs/*.toml"), *ROOT.glob("tests/apps/samples/*.toml")]
        ],
        "kernel": [path.read_bytes() for path in ROOT.glob("configs/kernels/*")]
        + [b'1,5;"2"\r\n3;4e2'],
        "record": [path.read_bytes() for path in ROOT.glob("tests/apps/samples/*.json")],
        "journal": [
            struct.pack("<8q", 1, 1, 0, 50, 0, 8, 0, 1),
            struct.pack("<6q", 1, 0, 3, 0, 99, 7),
        ],
        "codecs": [
            bytes([i, 9]) + getattr(imagecodecs, f"{codec}_encode")(data)
            for i, codec in enumerate(codecs)
        ],
        "description": [description(stack) for stack in stacks],
        "tiff": stacks + tiffs,
    }


for name, inputs in seeds().items():
    folder = Path(sys.argv[1], name)
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (folder / f"seed{number}").write_bytes(content)
