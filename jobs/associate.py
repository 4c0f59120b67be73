"""spark-submit [options] jobs/associate.py ARGUMENTS, with the arguments of `nearsyn associate`."""

import sys

from nearsyn_spark.cli import main

main(["associate", *sys.argv[1:]])
