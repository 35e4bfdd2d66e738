from statistics import fmean

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import View
from sidebench.formats.load import load_path
from sidebench.results.model import Measurement, Run
from sidebench.results.names import split_name


def measurement(name, value, **fields):
    """A time, unless told otherwise. A list stands for samples, and their mean."""
    if isinstance(value, list):
        fields["samples"], value = value, fmean(value)
    family, parameters = split_name(name)
    fields = {"unit": "s", "better": "lower", "family": family, "parameters": parameters} | fields
    return Measurement(name=name, value=value, **fields)


def run(name, *measurements, **fields):
    return Run(name=name, measurements=list(measurements), **fields)


def sections(*runs, **view):
    return Comparer(runs).compare(View(**view)).sections


def section(*runs, **view):
    (only,) = sections(*runs, **view)
    return only


def pair(old, new, threshold=2.0, **fields):
    """The new cell of a one-row comparison."""
    runs = run("old", measurement("x", old, **fields)), run("new", measurement("x", new, **fields))
    return section(*runs, threshold=threshold).cell(0, 1)


def load(folder, *names):
    return [run for name in names for run in load_path(folder / name).runs]
