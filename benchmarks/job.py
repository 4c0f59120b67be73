"""Time any nearsyn job in a new store, and report its memory, its tables and the store's size."""

import argparse
import json
import tempfile
from pathlib import Path

from measure import NEARSYN, report, run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", metavar="DIR", help="use this store, and keep it")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="as for nearsyn, without --store")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = arguments.keep or scratch
        usage = run([*NEARSYN, *arguments.arguments, "--store", store])
        for record in sorted(Path(store).glob("tables/*/*/_table.json"), key=lambda path: path.stat().st_mtime):
            table, size = (json.loads(record.read_text()), sum(file.stat().st_size for file in record.parent.iterdir()))
            report(
                table["name"],
                table["seconds"],
                note=f"{sum(p['rows'] for p in table['parts']):>14,} rows {size / 1e6:>9,.0f} MB",
            )
        size = sum(file.stat().st_size for file in Path(store).rglob("*"))
    memory = (
        f"worker {usage.worker_mb:,.0f} MB, driver's Python {usage.driver_mb:,.0f} MB, all {usage.total_mb:,.0f} MB"
    )
    report("whole job", usage.seconds, note=f"store {size / 1e6:,.0f} MB; peak memory: {memory}")


if __name__ == "__main__":
    main()
