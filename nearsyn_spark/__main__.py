from nearsyn_spark.cli import main

main()
