"""Numbers that are written as words. `six months` and `twelve months` have the same contexts, and are no synonyms."""

import re
from functools import cache

CARDINAL_VALUES = *range(1, 13), 15, *range(20, 101, 10), 1000, 10**6
# A language's cardinals, in the order of CARDINAL_VALUES. A word that is also an article is left as a dash.
CARDINALS = {
    "en": "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty "
    "seventy eighty ninety hundred thousand million",
    "de": "- zwei drei vier fünf sechs sieben acht neun zehn elf zwölf fünfzehn zwanzig dreißig vierzig fünfzig "
    "sechzig siebzig achtzig neunzig hundert tausend million",
    "es": "- dos tres cuatro cinco seis siete ocho nueve diez once doce quince veinte treinta cuarenta cincuenta "
    "sesenta setenta ochenta noventa cien mil millón",
    "fr": "- deux trois quatre cinq six sept huit neuf dix onze douze quinze vingt trente quarante cinquante soixante "
    "septante huitante nonante cent mille million",
    "it": "- due tre quattro cinque sei sette otto nove dieci undici dodici quindici venti trenta quaranta cinquanta "
    "sessanta settanta ottanta novanta cento mille milione",
    "nl": "- twee drie vier vijf zes zeven acht negen tien elf twaalf vijftien twintig dertig veertig vijftig zestig "
    "zeventig tachtig negentig honderd duizend miljoen",
    "pt": "- dois três quatro cinco seis sete oito nove dez onze doze quinze vinte trinta quarenta cinquenta sessenta "
    "setenta oitenta noventa cem mil milhão",
}
# From the first to the tenth.
ORDINALS = {
    "en": "first second third fourth fifth sixth seventh eighth ninth tenth",
    "de": "erste zweite dritte vierte fünfte sechste siebte achte neunte zehnte",
    "es": "primero segundo tercero cuarto quinto sexto séptimo octavo noveno décimo",
    "fr": "premier deuxième troisième quatrième cinquième sixième septième huitième neuvième dixième",
    "it": "primo secondo terzo quarto quinto sesto settimo ottavo nono decimo",
    "nl": "eerste tweede derde vierde vijfde zesde zevende achtste negende tiende",
    "pt": "primeiro segundo terceiro quarto quinto sexto sétimo oitavo nono décimo",
}


@cache
def _values_of_words(language: str) -> dict[str, int]:
    cardinals = zip(CARDINALS.get(language, "").split(), CARDINAL_VALUES, strict=False)
    ordinals = zip(ORDINALS.get(language, "").split(), range(1, 11), strict=False)
    return dict([*cardinals, *ordinals])


def spell_in_digits(term: str, language: str) -> str:
    """Give the digits of all the numbers in a term that is in lower case: `24` for `twenty-four hours` or `24 h`."""
    values = _values_of_words(language)
    digits = ""
    follows_tens = False
    for word in re.findall(r"\w+", term):
        value = values.get(word)
        if value is None:
            digits += "".join(filter(str.isdigit, word))
        elif follows_tens and value < 10:
            digits = digits[:-1] + str(value)
        else:
            digits += str(value)
        follows_tens = value in range(20, 100)
    return digits
