"""What a benchmark asks of halotile and of its peers."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A step as in a job file, such as {"name": "gaussian", "sigma": 2}.
Step = dict[str, Any]


@dataclass
class Work:
    """Steps and the options that shape their result."""

    steps: list[Step]
    border: str = "reflect"
    dtype: str = "float32"
    nodata: int | None = None
    region: Sequence[int] | None = None
    compress: str = "none"
    raw: dict[str, str] = field(default_factory=dict)

    def step_texts(self) -> list[str]:
        def text(step: Step) -> str:
            pairs = ",".join(f"{key}={value}" for key, value in step.items() if key != "name")
            return f"{step['name']}:{pairs}".rstrip(":")

        return [text(step) for step in self.steps]

    def options(self) -> dict[str, str]:
        options = {"border": self.border, "dtype": self.dtype, "compress": self.compress}
        if self.nodata is not None:
            options["nodata"] = str(self.nodata)
        if self.region:
            options["region"] = ",".join(map(str, self.region))
        return options | self.raw

    def arguments(self) -> list[str]:
        steps = [f"--filter={text}" for text in self.step_texts()]
        return steps + [f"--{k.replace('_', '-')}={v}" for k, v in self.options().items()]

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def bell(sigma: float, order: int = 0) -> Array:
    """SciPy's Gaussian taps, or with order 2 those of its second derivative."""
    radius = int(4 * sigma + 0.5)
    x = np.arange(-radius, radius + 1)
    taps: Array = np.exp(-0.5 * (x / sigma) ** 2)
    taps *= ((x * x - sigma**2) / sigma**4 if order else 1) / taps.sum()
    return taps


def reach(step: Step) -> int:
    """At least how far a step looks from its pixel."""
    if step["name"] == "kernel":
        return int(max(np.loadtxt(step["file"], ndmin=2).shape)) // 2
    if "sigma" in step:
        return len(bell(step["sigma"] * (1.6 if step["name"] == "dog" else 1))) // 2
    return int(step.get("size", 3)) // 2
