import pytest

from sidebench.pinn.options import parse_counts
from sidebench_kernels.errors import InputError


def test_counts_as_people_type_them():
    assert parse_counts("5k, 200 1M,1e4,200") == [200, 5000, 10_000, 1_000_000]


@pytest.mark.parametrize("text", ["", "0", "-5", "1.5", "ten", "10,000", "1,000"])
def test_unclear_counts_are_refused(text):
    with pytest.raises(InputError):
        parse_counts(text)
