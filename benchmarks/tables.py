"""Times the reading of tables of 100,000 rows, in turns with another checkout."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import xlsxwriter

ROWS = 100_000
ROUNDS = 3
CHILD = """
import sys, time
from pathlib import Path
from sidebench.formats.load import load_path
began = time.process_time()
load_path(Path(sys.argv[1]))
print(time.process_time() - began)
"""


def tables():
    draw = random.Random(1).uniform
    runs = ("old", "new")
    yield (
        "wide",
        [
            ["benchmark", "old (ms)", "new (ms)"],
            *([f"sort/{at}", round(draw(1, 99), 2), round(draw(1, 99), 2)] for at in range(ROWS)),
        ],
    )
    yield (
        "long",
        [
            ["benchmark", "run", "value", "unit"],
            *([f"sort/{at // 2}", runs[at % 2], round(draw(1, 99), 2), "ms"] for at in range(ROWS)),
        ],
    )
    yield (
        "samples",
        [
            ["test", "codec", "version", "trial", "time_ms"],
            *(
                [f"pack {at % 50}", f"c{at // 50 % 5}", runs[at // 250 % 2], at // 500, round(draw(9, 11), 4)]
                for at in range(ROWS)
            ),
        ],
    )


def seconds(checkout, path):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(checkout / part) for part in ("workbench", "resources"))
    }
    return float(subprocess.check_output([sys.executable, "-P", "-c", CHILD, path], env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", type=Path, required=True, help="the checkout to compare with")
    checkouts = Path(__file__).resolve().parents[1], parser.parse_args().released
    print("| table | CPU s | released | ratio | as .xlsx |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        text, book = Path(folder, "table.csv"), Path(folder, "table.xlsx")
        for name, rows in tables():
            text.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
            with xlsxwriter.Workbook(book) as workbook:
                sheet = workbook.add_worksheet()
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
            rounds = [[seconds(checkout, text) for checkout in checkouts] for _ in range(ROUNDS)]
            now, then = map(min, zip(*rounds, strict=True))
            print(
                f"| {name} | {now:.2f} | {then:.2f} | {now / then:.2f} | {seconds(checkouts[0], book):.2f} |"
            )


if __name__ == "__main__":
    main()
