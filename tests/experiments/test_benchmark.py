import pytest

import duologue
from duologue.experiments.clerk import Clerk
from duologue.experiments.workloads import WORKLOADS


def test_a_quick_benchmark_takes_every_measurement_but_the_compile():
    rows = {row.name: row for row in duologue.bench("cafes", quick=True).rows}
    assert list(rows) == [*WORKLOADS, "help", "start"]
    assert all(row.value > 0 for row in rows.values())
    assert all(rows[name].success > 0.95 for name in ("rule", "threads", "table", "judge"))
    if rows["rule"].peak_megabytes:  # each is its own process's, and only one loads torch
        assert 10 < rows["rule"].peak_megabytes < rows["ppo"].peak_megabytes


def test_a_measurement_that_fails_says_why():
    with pytest.raises(duologue.InputError, match=r"a measurement failed: .*abacus"):
        duologue.bench("cafes", only=["ppo"], quick=True, device="abacus")


@pytest.mark.parametrize("domain", ["cafes", "trips"])
def test_the_plain_python_system_does_real_work(domain):
    result = duologue.simulate(domain, system=Clerk, n=200)
    assert result.scored == 200
    assert result.success > 0.9
