"""Which terms can stand in for each other, as a search engine's synonyms must.

The files, in the order of the work:

    definitions.py   the abbreviations that the corpus defines, which abbreviations.py adds up
    terms.py         the words and phrases that someone might search for, which termlist.py holds
    contexts.py      what stands around each term, and so its nearest terms
    candidates.py    the pairs that are worth judging, some of them from variants.py
    overlap.py       how far a pair's contexts agree
    meetings.py      how a pair's terms meet in the text
    spelling.py      how their spellings are related
    features/        all that evidence as numbers, for classifier.py
    rules.py         each pair's kind and direction, and the pairs that never ship
    judge.py         the verdicts
"""
