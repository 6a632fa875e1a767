import shutil

import pytest

import duologue
from duologue.cli.commands import app
from duologue.cli.terminal import show
from duologue.cli.views import view
from duologue.domain.schema import Kind
from duologue.experiments.clerk import Clerk
from duologue.experiments.timing.commands import COMMANDS
from duologue.experiments.timing.inputs import Size, write_inputs
from duologue.experiments.timing.random_domains import write_random_domain
from duologue.experiments.timing.workloads import WORKLOADS, Job

SERVERS = [name for name, command in COMMANDS.items() if command.visit]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    return folder, write_inputs(folder, Size(services=3, rows=20, dialogues=20), 1, "cpu")


def test_no_command_is_missing():
    timed = {command.line.split()[0] for command in COMMANDS.values()}
    assert timed == {name for name in app if not name.startswith("-")}


@pytest.mark.parametrize("name", [name for name in COMMANDS if name not in SERVERS])
def test_each_line_parses_and_its_call_works(name, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs[0], tmp_path / "copy"))
    words = COMMANDS[name].line.format(x=inputs[1]).split()
    function, _, _ = app.parse_args(words, exit_on_error=False)
    assert function.__name__ in dir(duologue)
    assert 0 <= COMMANDS[name].call(inputs[1]) < 60


def test_each_workload_has_a_rate(tmp_path):
    job = Job(str(write_random_domain(tmp_path / "d", 3, 20)), str(tmp_path), True, "cpu", 0)
    speeds = {name: workload.run(job) for name, workload in WORKLOADS.items()}
    assert all(speed.per_second > 0 for speed in speeds.values())
    played_well = ("rule", "threads", "table", "services", "judge")
    assert all(speeds[name].success > 0.95 for name in played_well)


def test_measurements_are_taken_in_processes_and_ranked(capsys):
    result = duologue.bench("cafes", only=["rule", "help", "init", *SERVERS], quick=True)
    (rule, start), (init, *servers) = result.rows, result.commands
    assert (rule.name, rule.success, start.name) == ("rule", 1, "help")
    assert rule.distance == rule.limit / rule.value and start.distance == start.value / start.limit
    assert (init.line, init.request_seconds) == ("duologue init new --from table.csv", None)
    assert [each.name for each in servers] == ["serve", "studio"]
    assert all(each.request_seconds > 0 and each.warm_call > 0 for each in servers)
    if init.peak_megabytes:  # each is its own process's, and `init` loads no engine
        assert 10 < init.peak_megabytes < rule.peak_megabytes
    show(*view(result))
    shown = capsys.readouterr().out
    ranked = sorted(result.commands, key=lambda each: shown.index(f"{each.name}:small"))
    assert ranked == sorted(ranked, key=lambda each: -each.distance)


def test_a_measurement_that_fails_says_why():
    with pytest.raises(duologue.InputError, match=r"a measurement failed: .*abacus"):
        duologue.bench("cafes", only=["ppo"], quick=True, device="abacus")


@pytest.mark.parametrize("seed", range(3))
def test_a_random_domain_is_sound_in_acts_and_in_words(seed, tmp_path):
    domain = duologue.load_domain(write_random_domain(tmp_path / "a", 4, 30, seed))
    again = duologue.load_domain(write_random_domain(tmp_path / "b", 4, 30, seed))
    assert domain.digest == again.digest and domain.links
    slots = [slot for service in domain.services.values() for slot in service.slots.values()]
    assert {slot.kind for slot in slots} == set(Kind)
    assert duologue.simulate(domain, n=200).success > 0.95
    assert duologue.simulate(domain, n=40, text=True).success > 0.7


@pytest.mark.parametrize("domain", ["cafes", "trips"])
def test_the_plain_python_system_does_real_work(domain):
    result = duologue.simulate(domain, system=Clerk, n=200)
    assert result.scored == 200
    assert result.success > 0.9
