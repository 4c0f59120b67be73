"""spark-submit [options] jobs/cluster.py ARGUMENTS, with the arguments of `nearsyn cluster`."""

import sys

from nearsyn_spark.cli import main

main(["cluster", *sys.argv[1:]])
