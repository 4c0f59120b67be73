"""spark-submit [options] jobs/sweep.py ARGUMENTS, with the arguments of `nearsyn sweep`."""

import sys

from nearsyn_spark.cli import main

main(["sweep", *sys.argv[1:]])
