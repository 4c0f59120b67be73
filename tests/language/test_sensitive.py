import random
import string
import uuid

import pytest

from nearsyn_spark.language.sensitive import redact, why_sensitive

NUMBER_SHAPES = [
    "4###############",
    "4###-####-####-####",
    "4### #### #### ####",
    "37##-######-#####",
    "###-##-####",
    "1########",
    "###-###-####",
    "###.###.####",
    "(###) ###-####",
    "+1-###-###-####",
    "0##-####-####",
    "0#.##.##.##.##",
    "0###/#######",
    "5##-7##1",
    "ssn:###-##-####",
    "tel###-###-####'s",
    "de8937##############00",
]
ORDINARY = """internationalization mid-19th-century 21st-century-style @home sauerkraut amig@s 1984 1914-1918 1999-2000
2018-01-02 31.12.1999 12/31/1999 1,000,000,000,000 1.000.000 12,34,567 1,234,567.89 3.14159265358979 25000000000
2147483647 4294967296 1048576 500-1000 987-1040 1,200-1,500 0.001-0.005 10.0.19041 12:30:45.123 09:00-17:30 covid-19 mp3
x86_64-linux-gnu sha256_digest_length interleukin-1beta c6h12o6 donaudampfschifffahrtsgesellschaft c++ node.js i/o
pneumonoultramicroscopicsilicovolcanoconiosis max_concurrent_requests_per_second_limit asp.net cyp3a4-mediated-pathway
interlockedcompareexchange64 10.0.17134.0 255,255,255 9899:1999 schrijfwedstrijd geschichtsschreibung
"""


@pytest.mark.parametrize("shape", NUMBER_SHAPES)
def test_personal_numbers_of_any_digits(shape):
    chance = random.Random(shape)
    numbers = ["".join(chance.choice(string.digits) if mark == "#" else mark for mark in shape) for _ in range(200)]
    assert [number for number in numbers if not why_sensitive(number)] == []


def test_keys_as_their_issuers_draw_them():
    chance = random.Random(0)

    def draw(alphabet, length):
        return "".join(chance.choices(alphabet, k=length))

    base62 = string.ascii_letters + string.digits
    keys = ["AKIAIOSFODNN7EXAMPLE"]
    for _ in range(300):
        keys += ["AKIA" + draw(string.ascii_uppercase + "234567", 16), "ghp_" + draw(base62, 36)]
        keys += ["sk_live_" + draw(base62, 24), draw(base62, 40), draw(string.hexdigits[:16], 32)]
        keys += [draw(base62 + "-_", 43), str(uuid.UUID(int=chance.getrandbits(128)))]
    assert [key for key in keys if why_sensitive(key.lower()) != "key-like tokens"] == []


@pytest.mark.parametrize(
    "term",
    [
        "ann_lee@example.com",
        "zoë@bücher.example",
        "ann@localhost",
        "ann @ example . com",
        "ftp://ann:pw@host",
        "example.org/reset?t=9",
    ],
)
def test_addresses(term):
    assert why_sensitive(term)


def test_ordinary_words_and_numbers_are_kept():
    assert [term for term in [*ORDINARY.split(), "in 1990 1991", "from 100 to 200"] if why_sensitive(term)] == []


def test_a_path_loses_only_its_sensitive_parts():
    assert redact("/mail/ann@example.com/2020/a.txt") == "/mail/…/2020/a.txt"
    assert redact("s3://key:se/cret@bucket/call 555 123 4567.txt") == "s3://…bucket/call ….txt"
    assert redact("/corpus/2020-01-02/part-00001.txt.gz") == "/corpus/2020-01-02/part-00001.txt.gz"
