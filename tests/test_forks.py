"""A process is forked while another thread is held in the middle of a look-up."""

import functools
import importlib
import inspect
import multiprocessing
import pkgutil
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

import nearsyn_spark
from nearsyn_spark import forks
from nearsyn_spark.stages.query import ReleaseTables

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork\\(\\) may lead to deadlocks")
GIVE_UP_SECONDS = 20


def succeeds_in_a_child(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(GIVE_UP_SECONDS)
    child.kill()
    child.join()
    return child.exitcode == 0


def is_a_fork_waiting():
    return forks._gate.forks_waiting > 0


def test_a_fork_waits_for_a_look_up_that_is_importing_a_module(release, tmp_path, monkeypatch):
    """The module's import lasts until a fork has begun, and Python holds the module's lock all the while."""
    importing = threading.Event()
    signals = types.SimpleNamespace(importing=importing, is_a_fork_waiting=is_a_fork_waiting)
    (tmp_path / "slow_library.py").write_text(
        "import time, signals\n"
        "signals.importing.set()\n"
        f"for _ in range({100 * GIVE_UP_SECONDS}):\n"
        "    if signals.is_a_fork_waiting(): break\n"
        "    time.sleep(0.01)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "signals", signals)

    def gaps():
        importlib.import_module("slow_library")
        yield "she poured a ___ tea", "strong,powerful"

    def look_up():
        assert release.choose_many(gaps()) == ["strong"]

    with ThreadPoolExecutor(1) as pool:
        in_thread = pool.submit(look_up)
        assert importing.wait(GIVE_UP_SECONDS)
        assert succeeds_in_a_child(look_up)
        in_thread.result()


def test_a_fork_does_not_wait_for_ever_for_a_stalled_read(folder, monkeypatch):
    release = nearsyn_spark.open(folder / "store")
    stalled = threading.Event()
    may_go_on = threading.Event()
    read = ReleaseTables.read

    def stall_the_first_read(*arguments):
        if not stalled.is_set():
            stalled.set()
            may_go_on.wait()
        return read(*arguments)

    def look_up():
        assert release.choose("she poured a ___ tea", "strong,powerful")[0].word == "strong"

    monkeypatch.setattr(ReleaseTables, "read", stall_the_first_read)
    monkeypatch.setattr(forks, "LONGEST_WAIT_SECONDS", 0.05)
    with ThreadPoolExecutor(1) as pool:
        in_thread = pool.submit(look_up)
        try:
            assert stalled.wait(GIVE_UP_SECONDS)
            assert succeeds_in_a_child(look_up)
        finally:
            may_go_on.set()
        in_thread.result()


def test_a_look_up_may_itself_fork():
    assert forks.delays_forks(succeeds_in_a_child)(forks.delays_forks(lambda: None))


def test_no_look_up_class_uses_the_cached_property_that_locks():
    """Use `nearsyn_spark.forks.cached_property` in them."""
    names = [module.name for module in pkgutil.walk_packages(nearsyn_spark.__path__, "nearsyn_spark.")]
    look_ups = [name for name in names if {"query", "release", "store", "language"} & set(name.split("."))]
    locking = [
        f"{cls.__module__}.{cls.__name__}.{name}"
        for module in map(importlib.import_module, look_ups)
        for _, cls in inspect.getmembers(module, inspect.isclass)
        for name, attribute in vars(cls).items()
        if isinstance(attribute, functools.cached_property) and cls.__module__.startswith("nearsyn_spark")
    ]
    assert look_ups and not locking
