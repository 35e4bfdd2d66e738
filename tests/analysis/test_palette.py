from sidebench.analysis.comparer import Comparer
from sidebench.analysis.palette import colour, colour_places
from sidebench.analysis.view import View
from sidebench.results.identity import identified
from tests.analysis.builders import measurement, run


def runs(**sources):
    return identified(run(name, measurement("x", 1.0), source=source) for name, source in sources.items())


def column_colours(runs, **view):
    (section,) = Comparer(runs).compare(View(**view)).sections
    return [column.colour for column in section.columns]


def test_three_machines_get_the_first_three_colours_whether_or_not_repeats_are_merged():
    machines = runs(a="one", b="one", c="one", d="two", e="three")
    assert column_colours(machines, repeats=(("a", "b", "c"),)) == [colour(0), colour(1), colour(2)]
    assert column_colours(machines) == [colour(place) for place in (0, 3, 4, 1, 2)]


def test_repeats_in_files_of_their_own_use_up_no_colours():
    machines = runs(a="1", b="2", c="3", d="4", e="5")
    assert column_colours(machines, repeats=(("a", "b"), ("c", "d"))) == [colour(0), colour(1), colour(2)]


def test_a_run_keeps_its_colour_while_others_come_and_go():
    a, b, c, d = runs(a="1", b="2", c="3", d="4")
    before = colour_places([a, b, c])
    assert colour_places([b, c], before) == {b.id: 1, c.id: 2}
    assert colour_places([d, a, b, c], before) == before | {d.id: 3}


def two_topics():
    names = {"a": "x", "b": "x", "c": "y", "d": "y", "e": "y"}
    return identified(run(name, measurement(row, 1.0), source=name) for name, row in names.items())


def section_colours(comparer, **view):
    return [[column.colour for column in each.columns] for each in comparer.compare(View(**view)).sections]


def test_each_section_starts_on_the_first_colours_and_keeps_them_when_runs_are_hidden():
    comparer, first = Comparer(two_topics()), [colour(place) for place in range(3)]
    assert section_colours(comparer) == [first[:2], first]
    assert section_colours(comparer, hidden=("a", "b", "c")) == [first[1:]]


def test_sections_that_are_joined_share_no_colour():
    (matched,) = section_colours(Comparer(two_topics()), same={"x": "y"})
    (merged,) = section_colours(Comparer(two_topics()), repeats=(("b", "e"),))
    assert (len(set(matched)), len(set(merged))) == (5, 4)


def test_a_run_without_results_has_a_colour():
    assert [label.colour for label in Comparer([run("empty")]).compare(View()).runs] == [colour(0)]
