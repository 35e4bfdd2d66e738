"""Makes the pictures in docs/images from the bundled examples: python packaging/make_screenshots.py"""

from pathlib import Path

from sidebench.cli.main import main as sidebench
from sidebench.cli.qt_start import start_qt

IMAGES = Path(__file__).parents[1] / "docs" / "images"
MACHINES = {"ptRun2": "Ryzen", "240225pytorch": "Core i7"}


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


def take_offer(window, words):
    (offer,) = [offer for offer in window.controller.offers if words in offer.text]
    window.controller.change_view("Change view", offer.view)


def three_machines(window):
    take_offer(window, "repeats")
    controller = window.controller
    names = {run.id: MACHINES[run.name] for run in controller.workspace.runs if run.name in MACHINES}
    controller.change_view("Rename", controller.view.changed(names=names))
    page = window.tabs.page
    page.toolbar.filter.setText("ResNet-50")
    chart = page.chart.panel()
    chart.tabs.setCurrentIndex(chart.offered_kinds().index("bars"))


def reported_changes(window):
    take_offer(window, "worst first")
    page = window.tabs.page
    page.table.select_rows([page.section.rows[0].id], column=0)


def main():
    start_qt(needs_display=False)
    from sidebench.ui.screenshot import silence_offscreen_platform

    silence_offscreen_platform()
    IMAGES.mkdir(exist_ok=True)
    photograph("compare.png", "light", examples("pytorch"), three_machines)
    photograph("criterion.png", "dark", examples("criterion"), reported_changes)
    options = ["--columns", "Device", "--baseline", "CPU", "-o", str(IMAGES / "overview.png")]
    return sidebench(["chart", *map(str, examples("ryzen")), *options])


if __name__ == "__main__":
    raise SystemExit(main())
