"""Start a throwaway OpenSearch on loopback, load a synonym file, and find a document through a synonym."""

import argparse
import shutil
from pathlib import Path

from engines import OpenSearch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="OpenSearch's folder, with bin/ and config/")
    parser.add_argument("synonyms", help="a file from `nearsyn export opensearch`")
    parser.add_argument("query")
    parser.add_argument("document")
    arguments = parser.parse_args()
    with OpenSearch.running(arguments.home) as engine:
        shutil.copyfile(arguments.synonyms, engine.synonyms_path)
        engine.set_up()
        engine.add([arguments.document])
        without = len(engine.search_exactly(arguments.query))
        with_synonyms = len(engine.search(arguments.query))
    print(f"{engine.version}: {without} documents found without the synonyms, {with_synonyms} with them")
    raise SystemExit(with_synonyms <= without)


if __name__ == "__main__":
    main()
