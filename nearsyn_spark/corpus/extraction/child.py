"""The child process of `sandbox`: it answers each pickled request with a text or an exception, until its input ends."""

import os
import pickle
import resource
import signal
import sys
from contextlib import suppress

from nearsyn_spark.corpus.extraction import BrokenDocument, NoText, load_extractor
from nearsyn_spark.corpus.extraction.sandbox import MEMORY_BYTES

# Six million words or so, which is half a segment.
MAX_TEXT_BYTES = 32 << 20


def answer(module: str, content: bytes | str, seconds: float) -> bytes | Exception:
    try:
        extract = load_extractor(module)
    except ImportError as error:
        return error
    # Nothing handles SIGPROF, so it ends the process even inside a library.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        text = "\n".join(extract(content)).encode(errors="replace")
    except (BrokenDocument, NoText) as error:
        return error
    except MemoryError:
        return BrokenDocument(f"the document needs more than {MEMORY_BYTES >> 20} MiB to read")
    except RecursionError:
        return BrokenDocument("the document is nested too deeply")
    except Exception as error:  # Each library has its own exceptions for a damaged file.
        return BrokenDocument("the document is damaged", str(error))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    if len(text) > MAX_TEXT_BYTES:
        return BrokenDocument(f"the document holds more than {MAX_TEXT_BYTES >> 20} MiB of text")
    return text or NoText("a document with no running text")


def serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The limit is lower already, or this is macOS, which has none.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Whatever a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    answers.write(b"\n")
    answers.flush()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pickle.dump(answer(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
