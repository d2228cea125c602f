"""From plots to files: many at once, and only those that are not at hand already."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
lazy from joblib import Parallel, cpu_count, delayed, parallel_config

from foldlab.engine.fingerprint import fingerprint
from foldlab.engine.store import write_whole
from foldlab.engine.workers import process_backend
from foldlab_analysis.drawing.plots import Plot, saved, styled
from foldlab_analysis.drawing.rewording import reword
from foldlab_analysis.output.manifest import code_identity
from foldlab_analysis.output.rounding import at_most
from foldlab_analysis.output.style import Style

FEWEST_FOR_WORKERS = 8  # starting a process takes as long as several figures


class Order(NamedTuple):
    plot: Plot
    formats: Sequence[str]
    slide: bool = False
    style: Style = Style()


class Rendered(NamedTuple):
    files: dict[str, bytes]  # by format
    alt: str
    texts: list[str]  # as they were before the style changed them


def render_all(orders: Sequence[Order], cache: Path, jobs: int | None) -> list[Rendered]:
    """`cache` keeps each drawing under a digest of its data and of the code that drew it."""
    paths = [cache / f"{_digest(order)}.zip" for order in orders]
    found = {path: _load(path) for path in paths}
    missing = {path: order for path, order in zip(paths, orders, strict=True) if not found[path]}
    workers = (jobs or cpu_count()) if len(missing) >= FEWEST_FOR_WORKERS else 1
    with parallel_config(**process_backend(workers)):
        drawings = Parallel(return_as="generator", batch_size=1)(map(delayed(render), missing.values()))
        for path, drawn in zip(missing, drawings, strict=True):
            _save(path, drawn)
            found[path] = drawn
    return [drawn for path in paths if (drawn := found[path])]


def render(order: Order) -> Rendered:
    plot, style = order.plot, order.style
    with at_most(style.digits):
        figure = plot.figure(order.slide, style.rc_params())
    with styled(figure.settings):
        texts = reword(figure, style)
        files = saved(figure, order.formats)
        return Rendered(files, _alt_text(style.text(plot.title), figure), texts)


def _alt_text(title: str, figure: Figure) -> str:
    def listed(texts: Sequence[str]) -> str:
        return "; ".join(dict.fromkeys(" ".join(text.split()) for text in texts if text))

    ticks = [label for axes in figure.axes for label in (*axes.get_xticklabels(), *axes.get_yticklabels())]
    parts = {
        "Panels": listed([axes.get_title(side) for axes in figure.axes for side in ("left", "center")]),
        "Across": listed([axes.get_xlabel() for axes in figure.axes]),
        "Upwards": listed([figure.get_supylabel(), *(axes.get_ylabel() for axes in figure.axes)]),
        "Categories": listed([label.get_text() for label in ticks if re.search("[a-z]{2}", label.get_text())]),
        "Shown": listed([text.get_text() for legend in figure.legends for text in legend.get_texts()]),
    }
    return " ".join([f"Chart: {title}.", *(f"{name}: {text}." for name, text in parts.items() if text)])


def _digest(order: Order) -> str:
    plot, formats, slide, style = order
    key = [code_identity(), fingerprint(plot.draw), plot.title, plot.size, formats, slide, style]
    return hashlib.sha256(repr(key).encode()).hexdigest()[:24]


def _load(path: Path) -> Rendered | None:
    try:
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        return Rendered(files, *json.loads(files.pop("words")))
    except OSError, zipfile.BadZipFile, KeyError:
        return None


def _save(path: Path, drawn: Rendered) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in (drawn.files | {"words": json.dumps([drawn.alt, drawn.texts]).encode()}).items():
            archive.writestr(zipfile.ZipInfo(name), data)
    write_whole(path, content.getvalue())
