"""Made-up sequences of runs, with known steps."""

from datetime import date, timedelta

import numpy as np

from sidebench import Measurement, Run


def commit_of(number):
    return f"c{number:06x}a"


def noise(benchmarks, runs, own=0.01, runner=0.0, seed=1):
    """Times near a second, with a row for each benchmark."""
    random = np.random.default_rng(seed)
    return np.exp(random.normal(0, own, (benchmarks, runs)) + random.normal(0, runner, runs))


def runs_of(values, system=lambda number: {}, unit="s", better="lower"):
    """A run a day from 1 April 2024, each of another commit. NaN leaves a benchmark out."""
    return [
        Run(
            name=commit_of(number),
            commit=commit_of(number),
            subject=f"Change {number}",
            date=str(date(2024, 4, 1) + timedelta(days=number)),
            system=system(number),
            measurements=[
                Measurement(name=f"b{row}", unit=unit, better=better, value=value)
                for row, value in enumerate(column.tolist())
                if value == value
            ],
        )
        for number, column in enumerate(values.T)
    ]


def with_step(benchmarks=10, runs=40, **options):
    """From 3 May, which is run 32, the first four benchmarks take a quarter longer."""
    values = noise(benchmarks, runs, **options)
    values[:4, 32:] *= 1.25
    return values
