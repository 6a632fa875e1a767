import gzip
import io
import lzma
import stat
import tarfile
import zipfile

import pytest

from duologue.corpora import unpacking
from duologue.corpora.download import Download
from duologue.errors import InputError

ZEROS = bytes(40 << 20)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def test_files_are_found_by_the_end_of_their_path_through_any_packing(tmp_path):
    inner = lzma.compress(tarred({"train/a.json": b"1", "train/b.json.gz": gzip.compress(b"2")}))
    (tmp_path / "all.zip").write_bytes(zipped({"x/train.tar.xz": inner, "dev/a.json": b"3"}))
    download = Download(tmp_path)
    found = {name: file.read() for name, file in download.glob("train/*.json").items()}
    assert found == {"train/a.json": b"1", "train/b.json": b"2"}
    assert download.need("a.json").read() == b"3"  # the nearer to the top


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("big.zip", lambda: zipped({"data.json": ZEROS})),
        ("many.zip", lambda: zipped({f"{n}/data.json": ZEROS[: 4 << 20] for n in range(10)})),
        ("data.json.gz", lambda: gzip.compress(ZEROS)),
        ("big.tar.gz", lambda: gzip.compress(tarred({"data.json": ZEROS}))),
        ("twice.zip", lambda: zipped({"data.json.gz": gzip.compress(ZEROS, 1)})),
    ],
)
def test_an_archive_that_grows_out_of_all_proportion_is_refused(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack())
    with pytest.raises(InputError, match=f"{name} unpacks to more than 32 MB"):
        Download(tmp_path / name).need("data.json").read()


def test_archives_within_archives_come_to_an_end(tmp_path):
    content = zipped({"data.json": b"{}"})
    for _ in range(3):
        content = zipped({"inner.zip": content})
    (tmp_path / "outer.zip").write_bytes(content)
    with pytest.raises(InputError, match="too many archives deep"):
        Download(tmp_path)


def test_a_zip_whose_size_cannot_be_checked_is_refused(tmp_path):
    (tmp_path / "odd.zip").write_bytes(zipped({"data.json": b"{}"}, zipfile.ZIP_BZIP2))
    with pytest.raises(InputError, match="rare method; unpack it yourself"):
        Download(tmp_path)


@pytest.mark.parametrize(
    "name", ["../data.json", "/data.json", "a\\..\\..\\data.json", "C:data.json"]
)
@pytest.mark.parametrize(("suffix", "pack"), [("zip", zipped), ("tar", tarred)])
def test_a_member_outside_its_folder_is_refused(tmp_path, name, suffix, pack):
    (archive := tmp_path / f"all.{suffix}").write_bytes(pack({name: b"{}"}))
    with pytest.raises(InputError, match="lies outside its folder"):
        Download(archive)


def test_a_link_is_never_followed(tmp_path):
    (target := tmp_path / "mine.txt").write_text("{}")
    with tarfile.open(tmp_path / "all.tar", "w") as archive:
        for name, kind in (("soft.json", tarfile.SYMTYPE), ("hard.json", tarfile.LNKTYPE)):
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, str(target)
            archive.addfile(info)
    (link := zipfile.ZipInfo("zipped.json")).external_attr = stat.S_IFLNK << 16
    (tmp_path / "all.zip").write_bytes(zipped({link: str(target)}))
    for name in ("soft.json", "hard.json", "zipped.json"):
        with pytest.raises(InputError, match=f"{name} is a link"):
            Download(tmp_path).need(name).read()


def test_a_plain_file_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 1)
    (tmp_path / "data.json").write_text("{}")
    with pytest.raises(InputError, match="over the limit"):
        Download(tmp_path).need("data.json").read()


def test_a_cut_tar_is_named(tmp_path):
    (tmp_path / "cut.tar").write_bytes(tarred({"data.json": bytes(5000)})[:2000])
    with pytest.raises(InputError, match=r"cannot unpack .*cut.tar"):
        Download(tmp_path)
