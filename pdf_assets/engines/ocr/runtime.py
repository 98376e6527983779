"""Load the PP-OCR models that the rapidocr wheel carries, on OpenVINO. Nothing is downloaded."""

import math
import platform
import sys
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdf_assets.engines.ocr.quantize import quantize

Grey = NDArray[np.uint8]

_SIZE_RATIO = 1.2
_CONFIG = {
    "INFERENCE_NUM_THREADS": 1,  # There is a worker for each core already.
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",  # Some processors default to 16 bits, and would read differently.
}


@cache
def _core() -> Any:
    # OpenVINO's model converter reports each import to an analytics service. The package skips the
    # converter if importing it fails, which a None in `sys.modules` brings about.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def usual_size(pixels: float, multiple: int) -> int:
    """The nearest of a few sizes. A model is compiled anew for each size that it meets."""
    rung = round(math.log(max(pixels, 32), _SIZE_RATIO))
    return max(1, round(float(_SIZE_RATIO**rung) / multiple)) * multiple


def read_model(name: str) -> Any:
    return _core().read_model(str(distribution("rapidocr").locate_file(f"rapidocr/models/{name}.onnx")))


def fitted(name: str) -> dict[str, NDArray[np.float32]]:
    """Load numbers that `scripts/fit_ocr` has measured."""
    with files(__package__).joinpath(f"fitted/{name}.npz").open("rb") as file:
        return {key: array.astype(np.float32) for key, array in np.load(file).items()}


class Network:
    """A model, compiled for one thread. With `ranges`, it is in 8 bits where that is faster."""

    def __init__(self, model: Any, ranges: str | None = None) -> None:
        if ranges and platform.machine() in ("x86_64", "AMD64"):
            quantize(model, fitted(ranges))
        self._request = _core().compile_model(model, "CPU", _CONFIG).create_infer_request()

    def run(self, image: Grey) -> list[NDArray[np.float32]]:
        """Give the outputs for one image. They are valid until the next call."""
        batch = np.empty((1, 3, *image.shape), np.float32)
        batch[:] = image.astype(np.float32) / 127.5 - 1
        outputs = self._request.infer(batch, share_inputs=True, share_outputs=True)
        return [output[0] for output in outputs.to_tuple()]
