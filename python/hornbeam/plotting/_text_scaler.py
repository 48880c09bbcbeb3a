"""Text that keeps its size relative to the axes, however the figure is resized."""

from typing import Any

from matplotlib.artist import Artist


class TextScaler(Artist):
    """Before each drawing, scales texts that fit an area of `size` points to the axes' own."""

    _MAX_SCALE = 1.5

    def __init__(self, texts: list[Any], size: tuple[float, float]) -> None:
        super().__init__()
        self._texts = [(text, text.get_fontsize()) for text in texts]
        self._size = size
        self.set_zorder(-1)

    def draw(self, renderer: Any) -> None:
        points = self.axes.bbox.size * 72 / self.figure.dpi
        scale = min(points[0] / self._size[0], points[1] / self._size[1])
        # A small tree in large axes needs no giant letters, unless the figure is a poster.
        scale = min(scale, max(self._MAX_SCALE, min(points) / 600))
        for text, fontsize in self._texts:
            text.set_fontsize(max(1, fontsize * scale))
