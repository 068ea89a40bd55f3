"""Images, embedded in a page."""

import base64
import io

import numpy as np
from PIL import Image

from attacker.audit.evidence import Evidence

_LONGEST_SIDE = 128


def data_url(image: np.ndarray) -> str:
    """`image` is (height, width, channels), uint8 or floats in [0, 1]. All but RGB is shown in grey."""
    if image.dtype != np.uint8:
        image = (np.clip(image, 0, 1) * 255).round().astype(np.uint8)
    picture = Image.fromarray(image if image.shape[-1] == 3 else image.mean(axis=-1).astype(np.uint8))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.NEAREST)
    file = io.BytesIO()
    picture.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def record_picture(evidence: Evidence, record: int) -> str | None:
    """None unless the user asked for images, and the records are images."""
    if evidence.images is None or evidence.images.ndim != 4:
        return None
    return data_url(np.asarray(evidence.images[record]))
