"""Choosing what a row's value is."""


def test_the_view_menu_chooses_the_statistic(user, tmp_path):
    (log := tmp_path / "log.txt").write_text(
        "".join(f"BenchmarkX 10 {time} ns/op\n" for time in (10, 11, 15))
    )
    user.open(log)
    for entry, nanoseconds in (("Minimum of samples", 10), ("Mean of samples", 12), ("The tool's own", 11)):
        user.view_menu("Value", entry)
        user.until(lambda wanted=nanoseconds: round(user.page.section.values[0, 0] * 1e9) == wanted)
