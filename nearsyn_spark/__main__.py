from nearsyn_spark.cli import console

console()
