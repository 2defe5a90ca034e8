"""What `evaluate --plots` draws for a run: its learning curves, and where its network looks."""

from pathlib import Path

from limner.data.splits import Layout, find_pictures
from limner.evaluation.plots import plot_curves, plot_picture_attention, plot_word_attention
from limner.photos.reading import read_picture
from limner.runtime import runs

_ITEMS = 5


def plot_run(run: Path, data: Path, split_name: str, folder: Path, trust_code: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    logs = {
        name: log for name, stage in runs.stages(run).items() if (log := stage / "metrics.jsonl").exists()
    }
    if logs:
        plot_curves(logs, folder / "curves.png")
    if runs.SEARCH in (products := runs.products(run)):
        _plot_attention(products, data, split_name, folder, trust_code)


def _plot_attention(products: dict[str, Path], data: Path, name: str, folder: Path, trust_code: bool) -> None:
    """For the split's first lines, or if the network looks, its first lines with a picture."""
    from limner.nets.seq2seq.trained import Networks

    system = Networks([products], trust_code)
    layout = Layout.find(data, system.task)
    split = layout.read(name, system.source, system.target)
    seen = system.see_split(data, name, split.pictures) if system.looks else None
    items = [item for item, has in enumerate(seen.pictured) if has] if seen else []
    items = (items or list(range(len(split.sources))))[:_ITEMS]
    paths = find_pictures(split.only(items).pictures, layout.root / system.picture_folder)
    for item, path in zip(items, paths, strict=True):
        read, written, on_words, on_regions = system.attention(
            split.sources[item][0], seen and seen.of([item])
        )
        if on_words is not None:
            plot_word_attention(read, written, on_words, folder / f"line-{item + 1}-words.png")
        if on_regions is not None and path:
            plot_picture_attention(
                read_picture(path, 224), written, on_regions, folder / f"line-{item + 1}-picture.png"
            )
