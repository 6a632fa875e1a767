import gc

import pytest

from duologue.memory import Memo, collecting_seldom


def test_a_memo_works_each_result_out_once_and_stays_small():
    asked = []
    memo = Memo(lambda key: asked.append(key) or key.upper(), limit=3)
    assert [memo[key] for key in "abab"] == list("ABAB")
    assert asked == ["a", "b"]
    assert [memo[key] for key in "cdefga"] == list("CDEFGA")
    assert len(memo) <= 3


def test_the_collector_gets_its_setting_back_after_an_error():
    usual = gc.get_threshold()

    @collecting_seldom()
    def work():
        with collecting_seldom():
            pass
        assert gc.get_threshold() > usual
        raise KeyError

    with pytest.raises(KeyError):
        work()
    assert gc.get_threshold() == usual
