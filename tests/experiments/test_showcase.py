import duologue


def test_the_demo_runs_twice_and_replaces_nothing(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    first, second = (duologue.demo(tmp_path, seconds=0.2, n=20, threads=1) for _ in range(2))
    assert (tmp_path / "report.html").read_text() == "mine"
    assert {path.name for path in tmp_path.iterdir()} == {
        *("report.html", "report-2.html", "report-3.html"),
        *("ppo-2", "ppo-3"),
    }
    assert [cell.system for cell in first.cells[:2]] == [str(tmp_path / "ppo-2"), "rule"]
    assert second.sample in second.cells[0].examples
    assert 'id="learning"' in (tmp_path / "report-3.html").read_text(encoding="utf-8")
