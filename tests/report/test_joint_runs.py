import re

import pytest

import duologue
from duologue.cli import terminal
from duologue.cli.views import view
from duologue.evaluate.report.charts import gauge_charts
from duologue.runs.folder import Point


def test_a_gauge_is_charted_where_it_was_measured():
    curve = [
        Point(1, 100, 1, diagnostics={"user_with_rule": 0.25, "user_distance": 0.5, "kl": 1}),
        Point(2, 200, 2, diagnostics={"user_with_rule": 1.0}),
        Point(4, 400, 4, diagnostics={"user_distance": 0.25}),
    ]
    partner, distance = gauge_charts(curve)
    assert (partner.points, partner.final) == ([(25, 75), (50, 0)], "100%")
    assert (distance.points, distance.final) == ([(25, 0), (100, 50)], "0.25 bits")


@pytest.mark.parametrize(("method", "pairs"), [("madpl", 4), ("centralised", 1)])
def test_training_reports_on_each_pair_that_can_play(tmp_path, capsys, method, pairs):
    file = tmp_path / "report.html"
    result = duologue.train(method, "cafes", tmp_path / "run", turns=1, threads=1, report=file)
    page = file.read_text(encoding="utf-8")
    assert len(re.findall('<section id="pair-', page)) == pairs
    assert page.count("diversity by turns trained") == 1
    assert ("private language" in page) == result.deployable == (pairs > 1)
    terminal.console(stderr=False).print(*view(result))
    shown = capsys.readouterr().out
    assert "User's diversity" in shown and ("cannot be deployed" in shown) == (pairs == 1)
    with pytest.raises(duologue.InputError, match="--force"):
        duologue.train(method, "cafes", tmp_path / "other", turns=1, report=file)
    assert not (tmp_path / "other").exists()
