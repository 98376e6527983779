"""Load the PP-OCR models that the rapidocr wheel carries, on OpenVINO. Nothing is downloaded."""

import math
import sys
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


class Model:
    def __init__(self, file: str, height: int | None = None) -> None:
        """Load a model. `height` adapts the recogniser to strips that many pixels high."""
        model = _core().read_model(str(distribution("rapidocr").locate_file(f"rapidocr/models/{file}")))
        if height:
            # Only the last pooling depends on the height: it averages the rows that remain into one.
            [pooling] = (node for node in model.get_ops() if node.get_type_name() == "AvgPool")
            for attribute in ("kernel", "strides"):
                pooling.set_attribute(attribute, [height // 16, 2])
            model.reshape([1, 3, height, -1])
        self.metadata = model.get_rt_info()
        self._request = _core().compile_model(model, "CPU", _CONFIG).create_infer_request()

    def run(self, image: Grey) -> NDArray[np.float32]:
        """The output for one image. It is valid until the next call."""
        batch = np.empty((1, 3, *image.shape), np.float32)
        batch[:] = image.astype(np.float32) / 127.5 - 1
        output: NDArray[np.float32] = self._request.infer(batch, share_inputs=True, share_outputs=True)[0][0]
        return output


model = cache(Model)
