"""The graph of tables, and the jobs that build and publish them."""
