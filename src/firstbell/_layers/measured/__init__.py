"""A path as `firstbell measure --json` saved it."""

from ..._files import disk
from ..._model.errors import FirstbellError
from ..._model.path import Layer, LayerFile


def recognises(given: LayerFile) -> bool:
    text = disk.decode(given.data)
    return text.lstrip().startswith("{") and '"window_s"' in text and '"conclusive"' in text


claims = recognises


def alone(given: list[LayerFile]) -> list[list[LayerFile]]:
    return [[each] for each in given]


def read(given: list[LayerFile]) -> Layer:
    from .layer import MeasuredPath

    if len(given) > 1:
        raise FirstbellError("is one of several measurements there: name one", path=given[0].path)
    return MeasuredPath(given[0])
