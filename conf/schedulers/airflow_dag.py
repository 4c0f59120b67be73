"""A nightly refresh from Airflow 3, on a machine that has this repository and can submit to YARN."""

import subprocess
from datetime import datetime, timedelta

from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.sdk import dag, task

HOME, CORPUS, STORE = "/opt/nearsyn", "hdfs:///data/documents", "hdfs:///data/thesaurus"
REFRESH = [
    *(f"{HOME}/submit.sh", "--properties-file", f"{HOME}/conf/yarn.properties"),
    *("refresh", CORPUS, "--store", STORE, "--config", f"{HOME}/conf/search.toml"),
    *("--export", "solr=hdfs:///data/search/synonyms.txt"),
]


@dag(schedule="0 2 * * *", start_date=datetime(2026, 1, 1), catchup=False, max_active_runs=1)
def nearsyn_refresh():
    @task(retries=2, retry_delay=timedelta(minutes=10))
    def refresh():
        """A retry resumes from the finished tables. Exit codes 2 to 4 need a person, so they are not retried."""
        run = subprocess.run(REFRESH)
        if run.returncode == 5:
            raise AirflowSkipException("another job holds the store")
        if run.returncode in (2, 3, 4):
            raise AirflowFailException(f"the refresh ended with {run.returncode}: `nearsyn outcome` says why")
        run.check_returncode()

    refresh()


nearsyn_refresh()
