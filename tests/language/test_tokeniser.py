import random
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.breakers import CharacterBreaker

from nearsyn_spark.corpus.formats.text import text_block
from nearsyn_spark.corpus.run_splitting import are_plain
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.language.token_patterns import is_address
from nearsyn_spark.language.tokeniser import END, START, Tokeniser, mark_text
from nearsyn_spark.stages.choice.context import MANY_SENTENCES, GapReader


def split(text, **options):
    """Show the tokens that a look-up sees, with `|` at each sentence end."""
    return " ".join("|" if token.word == END else token.word for token in Tokeniser(**options).tokens(text))


def looked_up(texts, tokeniser):
    """List the texts' tokens by the look-ups' route, with markers around each sentence."""
    sentences = [[]]
    for text in texts:
        for word in [*(token.word for token in tokeniser.tokens(text)), END]:
            if word in (START, END):
                sentences.append([])
            else:
                sentences[-1].append(word)
    return [word for sentence in sentences if sentence for word in [START, *sentence, END]]


def counted(texts, tokeniser):
    """List the same by the route that counting takes."""
    builder = SegmentBuilder("text", tokeniser)
    builder.add(0, text_block(pa.array(texts), np.arange(len(texts))))
    return [word for segment in builder.flush() for word in segment.words.take(segment.tokens).to_pylist()]


SENTENCES = [
    ("It ended. Then (again) it began!", "it ended . | then ( again ) it began ! |"),
    ('He said "stop." She left', 'he said " stop . " | she left'),
    ("Sie rief „Halt!“ Er kam", "sie rief „ halt ! “ | er kam"),
    ("wait... what", "wait ... what"),
    ("the cat sat. the dog ran", "the cat sat . | the dog ran"),
    ("It is a town. 25% are young", "it is a town . | 25 % are young"),
    ("Ask now. www.example.org helps", "ask now . | www.example.org helps"),
    ("हिन्दी भाषा। नई", "हिन्दी भाषा । | नई"),
    ("وہ آیا۔ ہم گئے۔", "وہ آیا ۔ | ہم گئے ۔ |"),
    ("ልጁ መጣ። እኛ ሄድን።", "ልጁ መጣ ። | እኛ ሄድን ። |"),
    ("Նա եկավ։ Մենք գնացինք։", "նա եկավ ։ | մենք գնացինք ։ |"),
    ("Τι είναι αυτό; Ναι", "τι είναι αυτό ; | ναι"),
    ("this; that", "this ; that"),
]
ABBREVIATIONS = [
    ("Dr. J. Smith of the U.S. paid 1,000.50, e.g. today", "dr. j. smith of the u.s. paid 1,000.50 , e.g. today"),
    (
        "Rowan et al. found e.g. moss in Fig. 2 and No. 5 on Jan. 3 with a Ph.D. student.",
        "rowan et al. found e.g. moss in fig. 2 and no. 5 on jan. 3 with a ph.d. student . |",
    ),
    ("Am 3. Mai kam z.B. Brot bzw. Milch.", "am 3. mai kam z.b. brot bzw. milch . |"),
    ("Oranges hold vitamin C. Bakers sell bread.", "oranges hold vitamin c . | bakers sell bread . |"),
    ("She lives in the U.S. They grow corn", "she lives in the u.s. | they grow corn"),
    ("The Sra. Gil met Prof. Ames on Main St. He ran", "the sra. gil met prof. ames on main st . | he ran"),
    ("Parla il dott. Rossi", "parla il dott. rossi"),
    ("Живёт на ул. Мира", "живёт на ул. мира"),
    ("It is 5 km. Paris is far", "it is 5 km . | paris is far"),
    ("We said no. Nobody came", "we said no . | nobody came"),
    ("Their Mgmnt. office, Acme Inc., shut", "their mgmnt . office , acme inc. , shut"),
    ("Ask Dr.\u00a0Ames now.\u00a0Then go", "ask dr. ames now . | then go"),
]
WORDS = [
    ("John’s well-known dog isn't", "john's well-known dog isn't"),
    ("l'homme qu'il jusqu'à aujourd'hui", "l' homme qu' il jusqu' à aujourd'hui"),
    ("dell'anno un'altra c'è", "dell' anno un' altra c' è"),
    ("O'Hara ma'am Hawai'i", "o'hara ma'am hawai'i"),
    ('col·lecció צה"ל ١٢٫٥', 'col·lecció צה"ל ١٢٫٥'),
    ("ﬁsh oﬃce ｆｕｌｌ ½ m²", "fish office full ½ m²"),
    (
        "no\u00a0break soft\u00adhyphen \ufeffmark l\u200e zero\u200bwidth",
        "no break softhyphen mark l zero width",
    ),
    ("an <UNK> word", "an <unk> word"),
    ("İnsan insan Işık ışık IŞIK It Iaşi", "insan insan ışık ışık ışık it iaşi"),
    (
        "We write C++ and C# and C on .NET with node.js today.",
        "we write c++ and c# and c on .net with node.js today . |",
    ),
    ("I/O TCP/IP km/h F#, g++ ASP.NET X.509 CD4+", "i/o tcp/ip km/h f# , g++ asp.net x.509 cd4+"),
    ("C/C++ a+b cats/dogs /a/b ended.Then", "c / c++ a + b cats / dogs / a / b ended . then"),
    ("我们 喜欢 图书馆 。 私 は りんご を 食べる 。", "我们 喜欢 图书馆 。 | 私 は りんご を 食べる 。 |"),
    ("我们喜欢学习语言。再见", "我们 喜欢 学习 语言 。 | 再见"),
    ("私はPythonでコーヒーを飲む。", "私 は python で コーヒー を 飲む 。 |"),
    ("ภาษาไทยง่ายนิดเดียว", "ภาษา ไทย ง่าย นิด เดียว"),
]


@pytest.mark.parametrize(("text", "expected"), SENTENCES + ABBREVIATIONS + WORDS)
def test_tokens_and_sentence_ends(text, expected):
    assert split(text) == expected
    assert split(unicodedata.normalize("NFD", text)) == expected
    assert counted([text], Tokeniser()) == looked_up([text], Tokeniser())


@pytest.mark.parametrize(
    "address",
    [
        "jo.bloggs@example.org",
        "ann_lee+news@mail.example.co.uk",
        "sean.o'neil@example.ie",
        "josé@correo.example",
        "root@localhost",
        "https://example.org/help/page?id=7",
        "ftp://user:secret@example.org:21/a_(b)",
        "www.example.net",
        "example.org/a/b.html",
        "example.com",
    ],
)
def test_an_address_is_one_token_without_the_punctuation_around_it(address):
    assert is_address(address)
    assert split(f"See {address}. Or ({address}), <{address}>") == f"see {address} . | or ( {address} ) , < {address} >"
    assert Tokeniser(split_hyphens=True, split_clitics=True).word(address) == address


def test_technical_names_are_not_addresses():
    assert not any(map(is_address, ["node.js", "i/o", ".net", "asp.net", "c++", "@", ".com"]))


def test_an_emoji_is_the_grapheme_that_icu_finds():
    text = "👨‍👩‍👧🇩🇪🇫🇷👍🏽"
    assert split(text).split() == list(CharacterBreaker(text, "und"))


def test_every_capital_i_loses_its_dot_in_turkish():
    assert split("Irmak İyi KAPI, Ilık.", dotless_i=True) == "ırmak iyi kapı , ılık . |"


def test_a_typed_term_is_read_as_in_the_middle_of_a_sentence():
    typed = ["King Jr.", "etc.", "C++", ".NET", " Big  Apple "]
    assert list(map(Tokeniser().word, typed)) == ["king jr.", "etc.", "c++", ".net", "big apple"]


def test_it_splits_as_a_tokenised_corpus_did():
    web = Tokeniser().fitted({"'s": 900, "john": 50, "-": 800, "e-mail": 3})
    assert web.word("John's well-known") == "john 's well - known"
    assert Tokeniser().fitted({"john's": 9, "-": 8, "well-known": 5}) == Tokeniser()


@pytest.mark.parametrize("piece", ["ab.", "a@", "a/", "http://a/", "(", "é-", "的", "A. "])
def test_machine_made_text_gives_no_endless_token(piece):
    assert max(len(token.word) for token in Tokeniser().tokens(piece * 4000)) < 2500


CHARACTERS = [*"aAbIeéΣ1.,;!?'’\"()-_+#@ \t\n\u00a0\u0301\u00ad。日本<>/s", "\0", "\x01"]
TEXTS = st.text(st.sampled_from(CHARACTERS), max_size=60)
PIECES = """The the am Smith moss Dr Prof prof al no No Fig bzw km J I c U.S e.g 3 1990 C++ a@b.c l'art Işık 图书馆
. . . . , ) ( " ' ” - / 's <s> </s> iPhone überall""".split()  # noqa: SIM905


def random_prose(chance):
    gaps = ["", "", " ", " ", " ", ". ", ". ", "  ", "\n", "\t", "\u00a0", ".\u00a0"]
    return "".join(chance.choice(PIECES) + chance.choice(gaps) for _ in range(chance.randrange(15)))


@settings(derandomize=True)
@given(TEXTS)
def test_offsets_point_at_the_tokens(text):
    tokeniser = Tokeniser(lowercase=False, split_clitics=True, split_hyphens=True)
    for word, start, end in tokeniser.tokens(text):
        typed = text[start:end].replace("’", "'").replace("\u00ad", "")
        assert word == (unicodedata.normalize("NFC", typed) if end > start else END)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_counting_and_look_ups_tokenise_any_characters_alike(texts):
    assert counted(texts, Tokeniser()) == looked_up(texts, Tokeniser())


@pytest.mark.parametrize("tokeniser", [Tokeniser(), Tokeniser(lowercase=False), Tokeniser(dotless_i=True)])
def test_counting_and_look_ups_judge_full_stops_alike(tokeniser):
    chance = random.Random(0)
    texts = [random_prose(chance) for _ in range(1500)]
    assert counted(texts, tokeniser) == looked_up(texts, tokeniser)


@pytest.mark.parametrize("tokeniser", [Tokeniser(), Tokeniser(False, split_clitics=True, split_hyphens=True)])
def test_runs_split_in_bulk_as_the_whole_text_does(tokeniser):
    chance = random.Random(1)
    for _ in range(400):
        line = random_prose(chance).replace("\n", " ")
        words = [token.word for token in tokeniser.tokens(line)]
        ids = {word: id for id, word in enumerate(words)}
        runs = mark_text(line).split()
        ids_of_run = tokeniser.ids_of_runs(runs, ids, -1)
        assert [words[id] for run in runs for id in ids_of_run[run]] == words


PLAIN_PIECES = [*"""("'[“$%)]”–—-.,;:""", "'s", "'t", *["l", "a", "Ab", "qu", "é", "Ж", "1", "20", "www", "s"] * 2]


def test_plain_runs_are_cut_as_the_tokeniser_cuts_them():
    chance = random.Random(2)
    runs = pa.array(["".join(chance.choices(PLAIN_PIECES, k=chance.randint(1, 7))) for _ in range(20_000)])
    plain = runs.filter(are_plain(runs)).to_pylist()
    assert len(plain) > 2000
    assert counted(plain, Tokeniser()) == looked_up(plain, Tokeniser())


@pytest.mark.parametrize("tokeniser", [Tokeniser(), Tokeniser(False, split_clitics=True, split_hyphens=True)])
def test_many_gaps_are_read_as_each_is_alone(tokeniser):
    chance = random.Random(3)

    def side():
        filler = chance.choice(["", "", "well-known king's " * 9, "\u00ad " * 15, "\udc80"])
        return random_prose(chance) + filler + random_prose(chance)

    sentences = [f"{side()}___{side()}" for _ in range(300)]
    words = sorted({token.word for token in tokeniser.tokens(" ".join(sentences[:100]))} - {START, END})
    reader = GapReader(tokeniser, {word: id for id, word in enumerate(words) if "\udc80" not in word})
    copies = MANY_SENTENCES // len(sentences) + 1
    alone = np.concatenate([reader.contexts([sentence]) for sentence in sentences])
    assert (reader.contexts(sentences * copies) == np.tile(alone, (copies, 1))).all()
