"""Turning bytes into text. As in a browser, a byte-order mark wins over the encoding that was asked for."""

import codecs

import webencodings

LONGEST_MARK = len(codecs.BOM_UTF8)


def find_encoding(beginning: bytes, encoding: str = "utf-8") -> str:
    """Return Python's name for the encoding of a file that begins with these bytes."""
    codec = codecs.lookup(encoding)
    if codec.name.startswith("utf-32"):  # The web has no UTF-32, and would take its mark for that of UTF-16.
        return codec.name
    _, chosen = webencodings.decode(beginning[:LONGEST_MARK], webencodings.Encoding(codec.name, codec), "ignore")
    return chosen.codec_info.name.removesuffix("-sig")


def decode(data: bytes, encoding: str = "utf-8") -> str:
    """Return the text without its byte-order mark, or raise UnicodeDecodeError."""
    return data.decode(find_encoding(data, encoding)).removeprefix("\ufeff")
