"""spark-submit [options] jobs/count.py ARGUMENTS, with the arguments of `nearsyn count`."""

import sys

from nearsyn_spark.cli import main

main(["count", *sys.argv[1:]])
