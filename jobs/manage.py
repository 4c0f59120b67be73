"""spark-submit [options] jobs/manage.py COMMAND ARGUMENTS, for any command: a stage, or `rollback` on a cluster."""

from nearsyn_spark.cli import main

main()
