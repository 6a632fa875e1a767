from textwrap import dedent

import pytest

from duologue.domain import schema
from duologue.domain.values import comparison_key, is_unknown

CAFES = """\
name,area,price,stars,phone,address
Blue Door,north,cheap,3,01632 960001,1 Mill Lane
Red Fox,south,dear,4,01632 960002,2 Quay Street
Old Mill,north,dear,5,,3 Weir Road
Green Man,south,cheap,3,01632 960004,4 Corn Row
"""


@pytest.fixture
def domain_folder(tmp_path):
    """Write a domain.yaml beside `cafes.csv` and any other tables, and return the folder."""

    def write(yaml, **tables):
        (tmp_path / "domain.yaml").write_text(dedent(yaml).lstrip("\n"), encoding="utf-8")
        for name, text in ({"cafes": CAFES} | tables).items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        return tmp_path

    return write


@pytest.fixture
def assert_playable():
    """Assert what the engine takes for granted in a loaded domain."""

    def check_service(service):
        columns = service.table.columns if service.table else {}
        assert len(service.slots) <= schema.MAX_SLOTS
        assert {*columns, service.name_slot, service.scope_slot} <= {*service.slots, None}
        for name, slot in service.slots.items():
            assert slot.kind.ordered or slot.match == "equal"
            for texts in (slot.values, columns[name].values if name in columns else ()):
                keys = {comparison_key(slot.kind, text) for text in texts}
                assert None not in keys and len(keys) == len(texts)
                assert not any(map(is_unknown, texts))
                assert slot.kind != "yesno" or set(texts) <= {"yes", "no"}
        for task in service.tasks.values():
            slots = {*task.inputs, *task.answers}
            if not task.transaction:
                assert slots <= set(columns) and (task.inputs or service.name_slot)
                continue
            assert not slots & set(columns)
            assert all(service.slots[slot].values for slot in task.inputs)
            assert all(service.slots[s].values or service.slots[s].pattern for s in task.answers)
            assert all(len(service.slots[s].values) > 1 for s, p in task.fails.items() if p)

    def check(domain):
        for service in domain.services.values():
            check_service(service)
        for link in domain.links:
            for ends in link.sources.items():
                kinds = {domain.services[end.service].slots[end.name].kind for end in ends}
                assert len(kinds) == 1 or not any(kind.ordered for kind in kinds)
        assert domain.flows
        for flow, weight in domain.flows.items():
            assert weight > 0 and len(set(flow)) == len(flow) <= schema.MAX_TASKS
            searched = set()
            for name, task in flow:
                service = domain.services[name]
                if service.table:
                    assert (name in searched) == service.tasks[task].transaction
                    searched.add(name)

    return check
