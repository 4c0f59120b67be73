"""spark-submit [options] jobs/refresh.py ARGUMENTS, with the arguments of `nearsyn refresh`."""

import sys

from nearsyn_spark.cli import main

main(["refresh", *sys.argv[1:]])
