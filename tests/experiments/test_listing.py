import duologue


def test_every_listed_agent_plays_on_every_listed_domain():
    names = duologue.list_names()
    assert {"cafes", "trips"} <= set(names.domains)
    for domain in names.domains:
        result = duologue.crossplay(domain, [*names.users, *names.personas], [*names.systems], 2)
        assert all(cell.scored == 2 for cell in result.cells)


def test_every_name_has_a_summary():
    names = duologue.list_names()
    assert all(section and all(section.values()) for section in vars(names).values())
    assert len(set(names.formats.values())) == len(names.formats)
    assert "tus-crossplay" in names.recipes
    assert names.personas["agenda:impatient"] == "patience=1"
