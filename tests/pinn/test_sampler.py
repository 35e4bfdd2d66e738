import numpy as np
import pytest

from sidebench.pinn.plan import QUICK
from sidebench.pinn.worker import Sampler
from sidebench_kernels.errors import BackendError
from sidebench_kernels.suite import benchmarks

ROWS = {row.name: row for row in benchmarks()}


class ScriptedCase:
    """Its clock is `cost(iterations)`, plus a delay on chosen calls."""

    def __init__(self, cost, delays=None):
        self.cost, self.delays = cost, delays or {}
        self.calls = self.since_reset = self.most_since_reset = 0
        self.result = 1.0

    def run(self, iterations):
        self.calls += 1
        self.since_reset += iterations
        self.most_since_reset = max(self.most_since_reset, self.since_reset)
        return self.cost(iterations) + self.delays.get(self.calls, 0)

    def reset(self):
        self.since_reset = 0

    def output(self):
        return np.array([self.result])


def test_compiling_and_call_overhead_stay_out_of_a_nanosecond_kernel():
    case = ScriptedCase(lambda n: 2e-6 + n * 20e-9, delays={1: 30.0, 4: 0.05})
    sampler = Sampler(case, ROWS["calculate_k"], QUICK)
    assert sampler.first_sample() == pytest.approx(20e-9, rel=1e-3)
    assert 1 <= sampler.iterations * 20e-9 / QUICK.sample_seconds < 1.5


def test_one_interruption_does_not_leave_a_fast_kernel_unlooped():
    sampler = Sampler(ScriptedCase(lambda n: 2e-6 + n * 20e-9, {2: 0.5}), ROWS["calculate_k"], QUICK)
    assert sampler.first_sample() == pytest.approx(20e-9, rel=1e-3)


def test_a_loop_that_was_optimised_away_is_refused():
    with pytest.raises(BackendError, match="does not grow"):
        Sampler(ScriptedCase(lambda n: 1e-6), ROWS["calculate_k"], QUICK).first_sample()


@pytest.mark.parametrize(
    ("name", "most"), [("training_step/single_step/200", 100), ("training_100_epochs/train_100/200", 1)]
)
def test_training_never_goes_beyond_a_hundred_steps(name, most):
    case = ScriptedCase(lambda n: n * 3e-6)
    sampler = Sampler(case, ROWS[name], QUICK)
    assert [sampler.first_sample(), sampler.sample()] == pytest.approx([3e-6, 3e-6])
    assert sampler.iterations > 1000
    assert case.most_since_reset == most


def test_a_result_that_turns_nan_is_refused():
    case = ScriptedCase(lambda n: n * 1e-3)
    sampler = Sampler(case, ROWS["calculate_k"], QUICK)
    sampler.first_sample()
    case.result = np.nan
    with pytest.raises(BackendError, match="not finite"):
        sampler.sample()


@pytest.mark.parametrize(("seconds", "rounds"), [(1e-3, [*range(2, 11)]), (0.25, [4, 7, 10]), (9.0, [6, 10])])
def test_slow_rows_spread_fewer_samples_over_the_rounds(seconds, rounds):
    sampler = Sampler(ScriptedCase(lambda n: n * seconds), ROWS["calculate_k"], QUICK)
    sampler.first_sample()
    assert [number for number in range(2, 11) if sampler.is_due(number) and sampler.sample()] == rounds
