"""The verdicts that a store remembers, so that no file is opened twice to tell its format.

A job records only the files that are new to it. Many small records, or ones that are mostly out of date, are merged.
"""

import math

import msgspec

from nearsyn_spark.corpus.archives import TAR_NAME
from nearsyn_spark.corpus.detect import Verdict, examine
from nearsyn_spark.corpus.discover import Verdicts, examine_here
from nearsyn_spark.corpus.sources import Source
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import pack
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.store.tables import Table

TABLE = "formats"
MOST_RECORDS = 8
LEAST_CURRENT_SHARE = 1 / 2
# Examining a file takes about a millisecond, and so does going through this much of an archive.
ARCHIVE_BYTES_A_FILE = 50_000
FILES_A_TASK = 3_000  # About as long as it takes to start a task. Less than this stays on the driver.


class KnownVerdicts:
    def __init__(self, store: Store, settings: CorpusSettings, read_with: str) -> None:
        self._store = store
        self._settings = settings
        self._read_with = read_with
        self._reused: list[Table] = []
        self._to_record: Verdicts = {}

    def examine(self, files: list[Source]) -> Verdicts:
        """Return the verdicts on these files, opening only those that no earlier job has seen."""
        verdicts: Verdicts = {}
        unknown = set(files)
        records = [table for table in self._store.finished(TABLE) if table.facts["read_with"] == self._read_with]
        for record in sorted(records, key=lambda table: (-len(table.facts["files"]), table.fingerprint)):
            if not unknown:
                break
            recorded = _decode(record)
            current = {file: recorded[file] for file in unknown.intersection(recorded)}
            verdicts |= current
            unknown.difference_update(current)
            if len(current) >= LEAST_CURRENT_SHARE * len(recorded) and len(self._reused) < MOST_RECORDS:
                self._reused.append(record)
            else:
                self._to_record |= current
        new = self._examine_new([file for file in files if file in unknown])
        self._to_record |= new
        return verdicts | new

    def save(self) -> None:
        """Record what was learned. Call it only once the corpus is accepted, so that no refusal is remembered."""
        for record in self._reused:
            self._store.use(record)
        if self._to_record:
            files = [self._to_record[file] for file in sorted(self._to_record)]
            self._store.record(TABLE, {"read_with": self._read_with, "files": files})

    def _examine_new(self, files: list[Source]) -> Verdicts:
        cluster = self._store.cluster
        settings = self._settings
        tasks = math.ceil(sum(map(_cost, files)) / FILES_A_TASK)
        if tasks <= 1 or len(files) == 1:
            return examine_here(files, cluster.files, settings)
        jobs = [(file, cluster.files(file.path)) for file in files]
        dealt = pack(jobs, lambda job: _cost(job[0]), min(tasks, cluster.cores))
        flow = Flow.of_tasks(cluster, dealt).pipe(
            lambda task: [{file: examine(system, file, settings) for file, system in task}]
        )
        return {file: verdicts for of_task in flow.collect() for file, verdicts in of_task.items()}


def _cost(file: Source) -> float:
    return 1 + file.size / ARCHIVE_BYTES_A_FILE if TAR_NAME.search(file.path) else 1


def _decode(record: Table) -> Verdicts:
    files = msgspec.convert(record.facts["files"], list[list[Verdict]])
    return {verdicts[0].source.file: verdicts for verdicts in files}
