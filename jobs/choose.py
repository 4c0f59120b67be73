"""spark-submit [options] jobs/choose.py ARGUMENTS, with the arguments of `nearsyn choose`."""

import sys

from nearsyn_spark.cli import main

main(["choose", *sys.argv[1:]])
