"""What the store and discovery rely on from a local disk."""

import glob
import os
import random
import stat

import pytest

from nearsyn_spark.errors import UsageError
from nearsyn_spark.store.files import LocalFiles


def test_a_new_file_and_every_new_folder_are_flushed_before_create_returns(tmp_path, monkeypatch):
    flushed = {}
    monkeypatch.setattr(os, "fsync", lambda file: flushed.update({os.fstat(file).st_ino: os.fstat(file).st_size}))
    path = tmp_path / "tables" / "words" / "part"
    with LocalFiles().create(str(path)) as stream:
        stream.write(b"rows")
        stream.close()
    assert flushed[path.stat().st_ino] == 4
    assert {folder.stat().st_ino for folder in path.parents[:3]} <= set(flushed)


def test_a_failed_write_leaves_no_file_and_a_second_writer_removes_none(tmp_path):
    path = tmp_path / "part"
    with pytest.raises(ZeroDivisionError), LocalFiles().create(str(path)) as stream:
        stream.write(b"%d" % (1 // 0))
    assert not path.exists()
    path.write_text("first")
    with pytest.raises(FileExistsError), LocalFiles().create(str(path)):
        pass
    assert path.read_text() == "first"


def test_a_replaced_file_keeps_its_owner_and_mode(tmp_path):
    path = tmp_path / "synonyms.txt"
    path.write_text("old")
    path.chmod(0o640)
    owner = (8983, 8983) if os.geteuid() == 0 else (os.geteuid(), os.getgroups()[-1])
    os.chown(path, *owner)
    os.utime(path, (0, 0))
    with LocalFiles().replace(str(path)) as stream:
        stream.write(b"new")
    status = path.stat()
    assert (path.read_text(), status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == ("new", *owner, 0o640)
    assert status.st_mtime > 0 and os.listdir(tmp_path) == ["synonyms.txt"]


@pytest.mark.parametrize(("make", "kind"), [(os.mkfifo, "a named pipe"), (os.mkdir, "a folder")])
def test_only_a_regular_file_is_replaced(tmp_path, make, kind):
    make(tmp_path / "target")
    with pytest.raises(UsageError, match=kind), LocalFiles().replace(str(tmp_path / "target")):
        pass
    assert not (tmp_path / "target").is_file()


def test_a_listing_tells_pipes_devices_and_links(tmp_path):
    (tmp_path / "2026").mkdir()
    (tmp_path / "2026" / "a.txt").touch()
    os.mkfifo(tmp_path / "pipe")
    for name, target in {"latest": "2026", "dangling": "gone", "loop": "loop", "null": os.devnull}.items():
        (tmp_path / name).symlink_to(target)
    kinds = {os.path.basename(entry.path): entry.special for entry in LocalFiles().list(str(tmp_path))}
    broken = "a broken link"
    assert kinds == {
        "latest": "",
        "dangling": broken,
        "loop": broken,
        "null": "a device",
        "pipe": "a named pipe",
        "2026": "",
    }
    [through_link] = LocalFiles().list(str(tmp_path / "latest"))
    assert through_link.real_path == str((tmp_path / "2026" / "a.txt").resolve())


def test_a_glob_over_links_that_loop_ends_and_finds_each_file_once(tmp_path):
    (tmp_path / "a.txt").touch()
    for name in ("one", "two"):
        (tmp_path / name).symlink_to(tmp_path)
    assert [entry.path for entry in LocalFiles().match(f"{tmp_path}/**/*.txt")] == [f"{tmp_path}/a.txt"]


def test_globs_match_what_the_standard_library_matches(tmp_path):
    chance = random.Random(0)
    for _ in range(60):
        folder = tmp_path.joinpath(*chance.choices(["a", "ab", "b", ".c"], k=chance.randrange(4)))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / chance.choice(["a.txt", "b.gz", ".d.txt"])).touch()
    for _ in range(200):
        folders = chance.choices(["*", "**", "a", "a?", "[ab]", ".*"], k=chance.randrange(3))
        pattern = "/".join([str(tmp_path), *folders, chance.choice(["*", "*.txt", "b.gz", ".*"])])
        matched = [entry.path for entry in LocalFiles().match(pattern)]
        assert matched == sorted(set(glob.glob(pattern, recursive=True))), pattern
