from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import View
from tests.analysis.builders import measurement, run

AWKWARD = [
    "BM_Sort<int>/8",
    "<img src=x onerror=alert(1)>",
    "a|b",
    "=1+1",
    "\x1b[31mred\x1b]0;title\x07\x9b",
    "two\nlines",
    '"quoted", *starred* _and_ `ticked` \\',
    "[link](http://example.org) &amp; </script>",
    "'apostrophe",
    "-1. @someone #12",
    "行列の積 µ",
]
STEADY = [1.0, 1.01, 0.99, 1.005, 0.995, 1.002, 0.998, 1.004]


def comparison(*runs, **view):
    return Comparer(runs).compare(View(**view))


def scaled(factor):
    return [sample * factor for sample in STEADY]


def old_and_new(**view):
    """A slowdown, no change, an untested gain, a failure, and a gap on each side."""
    old = run(
        "old",
        measurement("slower", scaled(1e-6)),
        measurement("slower", 64.0, metric="B/op", unit="B/op"),
        measurement("steady", scaled(3e-3)),
        measurement("faster", 4.0),
        measurement("broken", 1.0),
        measurement("gone", 7.0),
        system={"Processor": "Alpha", "OS": "Linux"},
    )
    new = run(
        "new",
        measurement("slower", scaled(2e-6)),
        measurement("slower", 128.0, metric="B/op", unit="B/op"),
        measurement("steady", scaled(3e-3)),
        measurement("faster", 1.0),
        measurement("broken", None, message="out of memory"),
        measurement("added", 9.0),
        system={"Processor": "Beta", "OS": "Linux"},
    )
    return comparison(old, new, **view)


def named_everywhere(text):
    """The text as a benchmark, unit, message, run, source, note, warning and system field."""
    runs = [
        run(
            name,
            measurement(text, value, message=text),
            measurement("plain", value, unit=text),
            system={text: name, "Processor": name, f"same {text}": text},
            source=text,
            notes=text,
            warnings=[text],
        )
        for name, value in (("old", 1.0), (text, 2.0))
    ]
    return comparison(*runs)


def several_metrics():
    """The rate doubles while the latency gets ten times worse."""

    def results(name, rate, latency):
        figures = [
            measurement(f"load {size}", value, metric=metric, unit=unit, better=better, headline=headline)
            for size in (1, 2)
            for value, metric, unit, better, headline in [
                (rate, "rate", "req/s", "higher", True),
                (latency, "p99", "ms", "lower", True),
                (64.0, "memory", "MB", "lower", None),
            ]
        ]
        return run(name, *figures)

    return comparison(results("old", 100.0, 1.0), results("new", 200.0, 10.0))
