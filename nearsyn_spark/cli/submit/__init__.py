"""What submit.sh does between preparing its environment and spark-submit."""
