"""spark-submit [options] jobs/manage.py COMMAND ARGUMENTS, for commands such as `rollback` on a cluster's store."""

from nearsyn_spark.cli import main

main()
