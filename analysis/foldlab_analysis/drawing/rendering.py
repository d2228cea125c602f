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

from foldlab.engine.fingerprint import fingerprint
from foldlab.engine.store import write_whole
from foldlab.engine.workers import process_backend
from foldlab_analysis.drawing.plots import Plot, saved
from foldlab_analysis.output.manifest import code_identity

FEWEST_FOR_WORKERS = 8  # starting a process takes as long as several figures


class Order(NamedTuple):
    plot: Plot
    formats: Sequence[str]
    slide: bool = False


class Rendered(NamedTuple):
    files: dict[str, bytes]  # by format
    alt: str


def render_all(orders: Sequence[Order], cache: Path, jobs: int | None) -> list[Rendered]:
    """`cache` keeps each drawing under a digest of its data and of the code that drew it."""
    from joblib import Parallel, cpu_count, delayed, parallel_config

    identity = json.dumps(code_identity())
    keys = [
        f"{identity}{fingerprint(order.plot.draw)}{order.plot.title}{order.plot.size}{order[1:]}" for order in orders
    ]
    paths = [cache / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.zip" for key in keys]
    found = dict(zip(paths, map(_load, paths), strict=True))
    missing = {path: order for path, order in zip(paths, orders, strict=True) if not found[path]}
    with parallel_config(**process_backend((jobs or cpu_count()) if len(missing) >= FEWEST_FOR_WORKERS else 1)):
        drawings = Parallel(return_as="generator", batch_size=1)(map(delayed(render), missing.values()))
        for path, drawn in zip(missing, drawings, strict=True):
            _save(path, drawn)
            found[path] = drawn
    return [drawn for path in paths if (drawn := found[path])]


def render(order: Order) -> Rendered:
    figure = order.plot.figure(order.slide)
    return Rendered(saved(figure, order.formats, order.slide), _alt_text(order.plot.title, figure))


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


def _load(path: Path) -> Rendered | None:
    try:
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        return Rendered(files, files.pop("alt").decode())
    except (OSError, zipfile.BadZipFile, KeyError):
        return None


def _save(path: Path, drawn: Rendered) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in (drawn.files | {"alt": drawn.alt.encode()}).items():
            archive.writestr(zipfile.ZipInfo(name), data)
    write_whole(path, content.getvalue())
