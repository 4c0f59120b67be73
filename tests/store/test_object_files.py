"""The files of an object store, against a real MinIO."""

import io
import json
import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from corpora import save
from object_stores import point_clients_at, running_proxy

from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.store.files import LocalFiles, readable
from nearsyn_spark.store.remote import credentials, objects, ranges
from nearsyn_spark.store.remote.arrow import ArrowFiles
from nearsyn_spark.store.remote.objects import ObjectFiles

needs_minio = pytest.mark.slow
NAMES = ["a.txt", "a b#1%20+é.txt", "[x].txt", "2026/a.txt", "2026/deep/b.gz", "2026.txt", "empty", ".hidden/c.txt"]


def read(files, path):
    with files.open(path) as stream:
        return stream.read()


def write(files, path, content):
    with files.create(path) as stream:
        stream.write(content)


@needs_minio
def test_listings_and_globs_equal_those_of_a_local_folder(bucket, tmp_path):
    for name in NAMES:
        save(tmp_path / name, "").write_text("" if name == "empty" else name)
    bucket.upload(tmp_path, "text")
    bucket.put("text/2026/", b"")  # A console's mark for a folder.
    files = ObjectFiles(bucket.url)

    def described(entries, root):
        return [(entry.path.removeprefix(root), entry.is_folder or entry.size) for entry in entries]

    for pattern in ["", "/*", "/*.txt", "/**/*.txt", "/20*/*", "/2026", "/20", "/none/*", *(f"/{n}" for n in NAMES)]:
        for ask in ("match", "list"):
            local = getattr(LocalFiles(), ask)(f"{tmp_path}{pattern}")
            remote = getattr(files, ask)(f"{bucket.url}/text{pattern}")
            assert described(remote, f"{bucket.url}/text") == described(local, str(tmp_path)), (ask, pattern)
    for entry in files.match(f"{bucket.url}/text/*.txt"):
        assert files.match(entry.path) == [entry]  # MinIO gives the two times with different precision.
        assert read(files, entry.path).decode() == entry.path.rpartition("/")[2]
    assert read(files, f"{bucket.url}/text/empty") == b""
    assert described(files.match(bucket.url), bucket.url) == [("", True)]


@needs_minio
def test_of_many_writers_of_a_name_exactly_one_succeeds(bucket):
    files = ObjectFiles(bucket.url)

    def try_to_write(number):
        with suppress(FileExistsError):
            write(files, f"{bucket.url}/lock/{number // 8}.json", b"%d" % number)
            return number

    with ThreadPoolExecutor(8) as pool:
        winners = [number for number in pool.map(try_to_write, range(80)) if number is not None]
    assert winners == [int(bucket.get(f"lock/{name}.json")) for name in range(10)]


@needs_minio
@pytest.mark.parametrize("resets", [False, True])
def test_a_write_whose_answer_is_lost_is_not_taken_for_a_lost_race(minio, bucket, monkeypatch, resets):
    with running_proxy(minio, fails_one_in=4) as proxy:
        proxy.resets = resets
        point_clients_at(monkeypatch, minio.variables(proxy.server_port))
        for number in range(12):
            write(ObjectFiles(bucket.url), f"{bucket.url}/{number}", b"same")
        assert proxy.failures > 2 and proxy.requests["HEAD"] > 0
        with pytest.raises(FileExistsError):
            write(ObjectFiles(bucket.url), f"{bucket.url}/0", b"same")


@needs_minio
def test_a_large_file_is_sent_as_it_is_written_and_read_in_few_requests(minio, bucket, monkeypatch):
    content = random.Random(0).randbytes(5 * objects.UPLOAD_PIECE + 5)
    files, path = ObjectFiles(bucket.url), f"{bucket.url}/large"
    with running_proxy(minio) as proxy:
        point_clients_at(monkeypatch, minio.variables(proxy.server_port))
        with files.create(path) as stream:
            stream.write(content)
            assert proxy.requests["PUT"] >= 2 and not bucket.keys_under()
        assert bucket.get("large") == content
        proxy.requests.clear()
        with files.open(path) as stream:
            assert b"".join(iter(lambda: stream.read(4096), b"")) == content
        assert proxy.requests.total() <= 12
        with pytest.raises(FileExistsError):
            write(files, path, content)
        with files.open(path) as stream, pytest.raises(OSError, match="changed while it was being read"):
            bucket.put("large", content[::-1])
            stream.read()


@needs_minio
def test_replacing_moving_and_deleting(bucket):
    files = ObjectFiles(bucket.url)
    for key in ("out", "table/a", "table/b/c", "table2/a"):
        bucket.put(key, b"old")
    for size in (1, objects.UPLOAD_PIECE + 1):
        with pytest.raises(ZeroDivisionError), files.replace(f"{bucket.url}/out") as stream:
            stream.write(bytes(size))
            stream.write(bytes(1 // 0))
        assert bucket.get("out") == b"old"
    with files.replace(f"{bucket.url}/out") as stream:
        stream.write(b"new")
    files.move(f"{bucket.url}/out", f"{bucket.url}/moved/out")
    for name in ("table", "table2/a", "never-there"):
        files.delete(f"{bucket.url}/{name}")
    assert bucket.keys_under() == ["moved/out"] and bucket.get("moved/out") == b"new"
    with pytest.raises(FileNotFoundError):
        files.move(f"{bucket.url}/out", f"{bucket.url}/again")


@needs_minio
def test_errors_name_their_cause_and_no_credentials(minio, bucket, monkeypatch):
    with pytest.raises(FileNotFoundError):
        read(ObjectFiles(bucket.url), f"{bucket.url}/absent")
    with pytest.raises(InputError, match="no such bucket: s3://absent"):
        ObjectFiles("s3://absent").match("s3://absent/corpus")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    with pytest.raises(OSError, match="SignatureDoesNotMatch") as raised:
        ObjectFiles(bucket.url).list(bucket.url)
    assert "mistyped" not in str(raised.value) and "\n" not in str(raised.value)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(UsageError, match="no credentials for S3"):
        ObjectFiles(bucket.url).list(bucket.url)


@needs_minio
def test_a_profile_gives_the_keys_and_the_server_gives_the_region(minio, bucket, monkeypatch, tmp_path):
    profile = f"[profile work]\naws_access_key_id = nearsyn\naws_secret_access_key = {minio.secret_key}\n"
    monkeypatch.setenv("AWS_CONFIG_FILE", str(save(tmp_path / "config", profile)))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", "work")
    bucket.put("a", b"text")
    files = readable(bucket.url)
    assert read(files, f"{bucket.url}/a") == b"text"
    assert minio.secret_key.encode() not in pickle.dumps(files)
    monkeypatch.setenv("AWS_PROFILE", "wrok")
    with pytest.raises(UsageError, match="wrok"):
        read(files, f"{bucket.url}/a")


@needs_minio
def test_a_forked_process_can_read_after_its_parent_has(bucket):
    bucket.put("a", b"text")
    files = readable(bucket.url)
    read(files, f"{bucket.url}/a")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(read, (files, f"{bucket.url}/a")).get(timeout=30) == b"text"
        with pytest.raises(FileNotFoundError):
            pool.apply_async(read, (files, f"{bucket.url}/absent")).get(timeout=30)
        with pytest.raises(UsageError, match="spawn"):
            pool.apply_async(write, (files, f"{bucket.url}/b", b"")).get(timeout=30)


def test_workers_are_sent_the_content_of_google_s_key_file_and_azure_s_keys(monkeypatch, tmp_path):
    key = json.dumps({"type": "service_account", "private_key": "secret"})
    monkeypatch.setattr("os.environ", {"AZURE_STORAGE_ACCOUNT_KEY": "azure"})
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(save(tmp_path / "key.json", key)))
    assert credentials.find_options("gs://bucket", for_workers=True) == {"service_account_key": key}
    assert credentials.find_options("abfss://files@account", for_workers=True) == {"account_key": "azure"}


def test_ranges_give_what_a_file_gives_for_any_seeks_and_reads(monkeypatch):
    monkeypatch.setattr(ranges, "SMALLEST_RANGE", 1000)
    monkeypatch.setattr(ranges, "LARGEST_RANGE", 30_000)
    chance = random.Random(0)
    for size in (0, 1, 999, 1000, 100_000):
        content = chance.randbytes(size)
        expected = io.BytesIO(content)
        stream = ranges.open_ranges(size, lambda start, end, content=content: content[start:end])
        for _ in range(300):
            if chance.random() < 0.3:
                place = chance.choice([(chance.randint(0, size + 5), 0), (-chance.randint(0, size), 2)])
                assert stream.seek(*place) == expected.seek(*place)
            count = chance.choice([-1, 1, 100, 9000, 50_000])
            assert stream.read(count) == expected.read(count)


def test_pyarrow_s_file_systems_answer_in_the_urls_that_they_were_asked_in(tmp_path):
    save(tmp_path / "my store/tables/a", "rows")
    url = (tmp_path / "my store").as_uri()  # As with a port or an account, the URL does not end in the inner path.
    files = ArrowFiles(url)
    assert [entry.path for entry in files.list(f"{url}/tables")] == [f"{url}/tables/a"]
    assert read(files, f"{url}/tables/a") == b"rows"
