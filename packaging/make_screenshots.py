"""Makes the pictures in docs/images from the bundled examples: python packaging/make_screenshots.py"""

from pathlib import Path

from sidebench.cli.main import main as sidebench
from sidebench.cli.qt_start import start_qt

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def examples(word):
    from sidebench.ui.inputs import example_paths

    return [path for path in example_paths() if word in path.name]


def photograph(name, theme, paths, arrange):
    from sidebench.ui.main_window import MainWindow
    from sidebench.ui.screenshot import drawn_picture, save_screenshot
    from sidebench.ui.theme import apply_theme

    apply_theme(theme)
    window = MainWindow(remember=False)
    window.open_paths(paths)
    window.show()
    drawn_picture(window)
    arrange(window)
    save_screenshot(window, IMAGES / name)
    window.shutdown()


def select_a_batch_size(window):
    page = window.tabs.page
    row = next(row for row in page.section.rows if {"16", "ResNet-50"} <= set(row.parameters.values()))
    page.table.select_rows([row.id], column=1)


def unfold_the_worst(window):
    page = window.tabs.page
    page.table.select_rows([page.section.rows[0].id], column=0)
    page.details.toggle()


def main():
    start_qt(needs_display=False)
    from sidebench.ui.screenshot import silence_offscreen_platform

    silence_offscreen_platform()
    IMAGES.mkdir(exist_ok=True)
    photograph("compare.png", "light", examples("pytorch"), select_a_batch_size)
    photograph("criterion.png", "dark", examples("criterion"), unfold_the_worst)
    options = ["--kind", "overview", "--auto", "-o", str(IMAGES / "overview.png")]
    return sidebench(["chart", *map(str, examples("ryzen")), *options])


if __name__ == "__main__":
    raise SystemExit(main())
