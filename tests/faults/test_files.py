import errno
import os
import shutil
import sys
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

from duologue.errors import InputError
from duologue.files import atomic_file, atomic_folder, check_free, check_free_folder, recover
from duologue.runs.folder import Point, Progress, Run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and pipes")
STORED_RUN = Path(__file__).parents[1] / "stored" / "format-1" / "run"


def test_a_writer_at_work_is_left_alone_by_others(tmp_path):
    with atomic_file(tmp_path / "a") as first:
        first.write_text("first")
        check_free_folder(tmp_path, force=False)
        with atomic_file(tmp_path / "a") as second:
            second.write_text("second")
    assert [(x.name, x.read_text()) for x in tmp_path.iterdir()] == [("a", "first")]


def test_scratch_that_came_with_a_copied_folder_moves_nothing(tmp_path):
    (tmp_path / "theirs").mkdir()
    with atomic_folder(tmp_path / "theirs") as draft:
        (draft / "a").write_text("theirs")
        ours = shutil.copytree(tmp_path / "theirs", tmp_path / "ours")
    (scratch,) = ours.iterdir()
    (scratch / draft.name).rename(scratch / "whole")
    recover(ours)
    assert not (ours / "a").exists()


def test_a_replaced_file_keeps_its_link_and_its_privacy_and_may_have_a_long_name(tmp_path):
    (real := tmp_path / ("a" * 255)).touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    for path in (real, link):
        with atomic_file(path) as scratch:
            scratch.write_text(path.name)
        assert (real.read_text(), real.stat().st_mode & 0o777) == (path.name, 0o600)


def test_a_folder_loses_only_what_is_outdated_and_nothing_if_a_file_cannot_go_in(tmp_path):
    def write(*names):
        with atomic_folder(tmp_path, tmp_path.glob("part*")) as scratch:
            for name in names:
                (scratch / name).write_text(str(len(names)))
        return {x.name: x.is_file() and x.read_text() for x in tmp_path.iterdir()}

    (tmp_path / "theirs").mkdir()
    write("part1", "part2", "notes")
    with pytest.raises(InputError, match="theirs is a folder"):
        write("notes", "theirs")
    assert write("part1") == {"part1": "1", "notes": "3", "theirs": False}


@pytest.mark.parametrize(("name", "message"), [("pipe", "or a pipe"), ("file/a/b", "is a file")])
def test_what_cannot_be_written_is_refused_before_the_work(tmp_path, name, message):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        check_free(tmp_path / name, force=True)


def test_a_full_disk_is_found_inside_a_librarys_own_error(tmp_path):
    with pytest.raises(OSError) as caught, atomic_file(tmp_path / "a"):
        try:
            raise OSError(errno.ENOSPC, "No space left on device")
        except OSError as error:
            raise RuntimeError(error) from None
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(tmp_path / "a"))


def test_a_run_is_replaced_only_at_the_first_checkpoint_of_the_next(tmp_path):
    folder = shutil.copytree(STORED_RUN, tmp_path / "run")
    config = Run(folder).config
    config.seed = 7
    run = Run.start(folder, config)
    assert (run.curve(), run.has_weights) == ([], False)
    assert (Run(folder).config.seed, Run(folder).progress().finished) == (0, True)
    point = Point(1, 1, 1, diagnostics={"loss": nan, "kl": inf, "entropy": 2})
    run.save({"w": np.zeros(1)}, Progress(), [point])
    assert (Run(folder).config.seed, Run(folder).progress().finished) == (7, False)
    assert [each.diagnostics for each in Run(folder).curve()] == [{"entropy": 2}]
