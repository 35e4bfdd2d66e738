import json
from itertools import combinations, permutations

import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import View
from tests.analysis.builders import load, section, sections

RYZEN, I7, EPYC = "pytorch-ryzen-4060ti.txt", "pytorch-i7-3090.txt", "pytorch-epyc.txt"
DEEPREC, CRITERION = "deeprec-tigerlake.txt", "pinn-criterion.txt"


@pytest.fixture
def core(corpus):
    return lambda *names: load(corpus / "core", *names)


def test_the_pytorch_files_line_up(core):
    found = section(*core(RYZEN, I7, EPYC))
    assert (found.values.shape, found.present.all(axis=1).sum()) == ((36, 5), 4)
    assert (found.columns[1].geomean, found.columns[1].shared) == (pytest.approx(0.835, abs=5e-4), 8)
    assert found.columns[0].hardware == "Ryzen 9 9950X, RTX 4060 Ti"
    assert "Different versions are matched: PyTorch 2.1 against 2.2.1." in found.caveats
    assert found.summary[0].endswith("The winner depends on Device: CPU 0.64×, NVIDIA CUDA GPU 1.08×.")


def test_five_files_give_three_sections_in_any_order(core):
    files = [core(name) for name in (RYZEN, I7, EPYC, DEEPREC, CRITERION)]
    for order in list(permutations(files))[::7]:
        found = sections(*(run for file in order for run in file))
        assert sorted(each.values.shape for each in found) == [(24, 3), (32, 1), (36, 5)]
        assert len({column.name for each in found for column in each.columns}) == 9


def test_gpu_against_cpu_is_offered_with_its_figure(core):
    comparer = Comparer(core(RYZEN))
    (offer,) = comparer.hints(View())
    assert offer.text == "NVIDIA CUDA GPU against CPU: 7.77×, ahead on all 18"
    assert len(comparer.compare(offer.view).sections[0].rows) == 18


def test_deeprec_tells_its_story(core):
    comparer = Comparer(core(DEEPREC))
    repeats = comparer.hints(View())[0]
    assert repeats.text == "a, b, c are one machine: treat them as repeats"
    (types,) = comparer.hints(repeats.view)
    (found,) = comparer.compare(types.view.with_baseline("FP32")).sections
    assert {row.note for row in found.rows if row.parent} == {"the same result: Throughput divided by 512"}
    assert (found.columns[0].name, found.columns[0].shared, found.columns[0].losses) == ("BF16", 6, 6)
    assert {found.cell(index, 0).verdict for index in range(len(found.rows))} == {"worse"}


def test_the_criterion_log_reports_its_own_changes(core):
    comparer = Comparer(core(CRITERION))
    (found,) = comparer.compare(comparer.hints(View())[0].view).sections
    assert len(found.rows) == 24
    assert found.cell(0, 0).reported.estimate == pytest.approx(211.05)
    assert "9 regressions and 15 improvements" in found.summary[0]
    assert "+21,105%" in found.summary[0]


def test_two_families_become_the_columns(core):
    found = section(*core(CRITERION), families=("forward_pass", "forward_pass_optimized"))
    assert [row.label for row in found.rows] == ["200", "1000", "10000", "100000"]
    assert found.columns[1].shared == 3


def test_p_values_are_benchstats(corpus):
    checked = 0
    for oracle in json.loads((corpus / "go/oracle/benchstat.json").read_text())["pairs"]:
        found = section(*load(corpus / "go", oracle["old"], oracle["new"]))
        cells = {row.name: found.cell(i, 1) for i, row in enumerate(found.rows) if row.metric is None}
        for expected in oracle["rows"]:
            (cell,) = (cell for name, cell in cells.items() if name.endswith(expected["name"]))
            assert (round(cell.p, 3), cell.test) == (expected["p"], "Mann-Whitney U test")
            checked += 1
        change = 100 * (1 / found.columns[1].geomean - 1)
        assert change == pytest.approx(oracle["geomean_delta_percent"], abs=0.01)
    assert checked == 38


@pytest.mark.parametrize("name", ["docker-hosts.xml", "nginx-flags.xml", "schedulers-sensors.xml"])
def test_means_over_shared_rows_are_those_of_pts(corpus, name):
    expected = json.loads((corpus / "pts/oracle.json").read_text())[name]["geometric_mean"]
    found = section(*load(corpus / "pts", name), common_rows=True)
    base = expected[found.columns[0].name]
    means = {column.name: column.geomean * base for column in found.columns}
    assert means == pytest.approx(expected, rel=1e-3)


def test_drift_between_criterion_runs_is_seldom_a_verdict(corpus):
    runs = load(corpus / "criterion", *sorted(path.name for path in corpus.glob("criterion/demo-*.log")))
    cells = [section(*two, filter="^fib 15$").cell(0, 1) for two in combinations(runs, 2)]
    assert sum(cell.p < 0.05 for cell in cells) == 11
    assert sum(cell.verdict in ("better", "worse") for cell in cells) <= 3
