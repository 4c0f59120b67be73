"""spark-submit [options] jobs/smooth.py ARGUMENTS, with the arguments of `nearsyn smooth`."""

import sys

from nearsyn_spark.cli import main

main(["smooth", *sys.argv[1:]])
