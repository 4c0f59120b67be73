"""English parts of speech: the tags, the closed classes of words, and the forms that the lexicon gives a word."""

from collections.abc import Sequence
from enum import IntEnum

from nearsyn_spark.language.english import lemmas_by_part, spellings_by_tag


class Part(IntEnum):
    NOUN = 0
    VERB = 1
    ADJ = 2
    ADV = 3
    FUNCTION = 4  # a word of a closed class, or a mark
    UNKNOWN = 5  # a name, jargon, or any word of another language


class Tag(IntEnum):
    """A part of speech in one of its forms. The names are the Penn Treebank's, but for the last two."""

    NN = 0
    NNS = 1
    VB = 2
    VBZ = 3
    VBD = 4
    VBN = 5
    VBG = 6
    JJ = 7
    JJR = 8
    JJS = 9
    RB = 10
    FUNCTION = 11
    UNKNOWN = 12


# The first tag of each part is that of its lemma.
TAGS_OF_PART = {
    Part.NOUN: [Tag.NN, Tag.NNS],
    Part.VERB: [Tag.VB, Tag.VBZ, Tag.VBD, Tag.VBN, Tag.VBG],
    Part.ADJ: [Tag.JJ, Tag.JJR, Tag.JJS],
    Part.ADV: [Tag.RB],
    Part.FUNCTION: [Tag.FUNCTION],
    Part.UNKNOWN: [Tag.UNKNOWN],
}
PART_OF_TAG = [part for part, tags in TAGS_OF_PART.items() for _ in tags]
OPEN_PARTS = Part.NOUN, Part.VERB, Part.ADJ, Part.ADV


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words(
    "a an the this these those my your his her its our their some any no each every another "
    "one two three four five six seven eight nine ten"
)
BE = _words("be am is are was were been being")
HAVE = _words("have has had having")
MODALS = _words("can cannot could may might must shall should will would ought")
COORDINATORS = _words("and or")
PRONOUNS = _words(
    "i me you he him she it we us they them who whom whose which what that there mine yours ours theirs "
    "myself yourself himself herself itself ourselves yourselves themselves none "
    "something anything nothing everything someone anyone everyone somebody anybody nobody everybody"
)
PREPOSITIONS = _words(
    "of in on at to for with by from as into onto upon about above below over under after before between among "
    "through during without within against across along around behind beyond toward towards up down out off per than"
)
# The prepositions that a verb or an adjective may demand, and that then mean little themselves.
GOVERNED_PREPOSITIONS = _words("of in on at to for with from about")
PLURAL_DETERMINERS = {"this": "these", "another": "other"}  # `that` is more often a conjunction.
CONJUNCTIONS = _words("but nor if because although though while whether unless until since when where how why")
PARTICLES = _words("all both either neither such other own same not so")
FUNCTION_WORDS = DETERMINERS | BE | MODALS | COORDINATORS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | PARTICLES
# The lexicon takes these for nouns, or for forms of one another. Each stands before a noun as an adjective does.
QUANTIFIERS = _words("many much more most few fewer little less least several")
GRADING_WORDS = _words("very too so more most")
ADVERBIAL_QUANTIFIERS = _words("much more most little less least")
# These say the same amount, the one of things that are counted and the other of what is not.
COUNTERPARTS = {"many": "much", "much": "many", "few": "little", "little": "few", "fewer": "less", "less": "fewer"}

CONTRACTED_AUXILIARIES = {"ve": "have", "d": "had", "ll": "will", "re": "are", "m": "am"}
IRREGULAR_NEGATIONS = {"can't": "can", "won't": "will", "shan't": "shall", "ain't": "is"}
PARTICIPLE_AUXILIARIES = BE | HAVE | _words("get gets got")
AUXILIARY_REACH = 2  # An adverb or the subject may stand between.
CLAUSE_OPENERS = CONJUNCTIONS | _words("that who which what")


def expand_contraction(word: str) -> str:
    """Give the auxiliary that a contraction holds, such as `have` for `haven't` and `we've`, or else the word."""
    if "'" not in word:
        return word
    if word.endswith("n't"):
        return IRREGULAR_NEGATIONS.get(word, word.removesuffix("n't"))
    subject, _, ending = word.rpartition("'")
    if ending == "s":
        return "is" if subject in PRONOUNS else word
    return CONTRACTED_AUXILIARIES.get(ending, word)


def follows_auxiliary(words: Sequence[str], place: int) -> bool:
    """Tell whether a past form at this place is the participle."""
    words_before = words[max(place - AUXILIARY_REACH, 0) : place]
    for word in reversed(words_before):
        if expand_contraction(word) in PARTICIPLE_AUXILIARIES:
            return True
        if not word.isalpha() or word in CLAUSE_OPENERS:
            return False
    return False


def list_lemmas(word: str) -> list[tuple[str, Part]]:
    """List the nouns, verbs, adjectives and adverbs that a word or phrase may be a form of."""
    if word in FUNCTION_WORDS:
        return []
    if word in QUANTIFIERS:
        return [(word, Part.ADJ), (word, Part.ADV)] if word in ADVERBIAL_QUANTIFIERS else [(word, Part.ADJ)]
    lemmas = []
    for part in OPEN_PARTS:
        before, head, after = _split_at_head(word, part)
        for lemma in lemmas_by_part(head).get(part.name, ())[:1]:
            if head not in FUNCTION_WORDS and lemma not in FUNCTION_WORDS:
                lemmas.append((before + lemma + after, part))
    return lemmas


def list_forms(lemma: str, part: Part) -> list[tuple[Tag, str]]:
    """List the spellings of a lemma's forms. The usual spelling of a form comes before its variants."""
    base, *inflected = TAGS_OF_PART[part]
    forms = [(base, lemma)]
    if lemma in QUANTIFIERS:
        return forms
    before, head, after = _split_at_head(lemma, part)
    by_tag = spellings_by_tag(head)
    for tag in inflected:
        spellings = by_tag.get(tag.name, ())
        if tag == Tag.VBN and not spellings:  # The lexicon leaves out a participle that is spelled as the past.
            spellings = by_tag.get(Tag.VBD.name, ())
        if tag == Tag.NNS:  # It gives a mass noun as its own plural.
            spellings = tuple(spelling for spelling in spellings if spelling != head)
        forms += [(tag, before + spelling + after) for spelling in spellings if spelling not in FUNCTION_WORDS]
    return forms


def _split_at_head(phrase: str, part: Part) -> tuple[str, str, str]:
    """The word that inflects is the first of a verb (`gave up`), and the last of anything else (`power plants`)."""
    if part == Part.VERB:
        head, space, rest = phrase.partition(" ")
        return "", head, space + rest
    rest, space, head = phrase.rpartition(" ")
    return rest + space, head, ""
