"""spark-submit [options] jobs/terms.py ARGUMENTS, with the arguments of `nearsyn terms`."""

import sys

from nearsyn_spark.cli import main

main(["terms", *sys.argv[1:]])
