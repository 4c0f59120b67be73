"""The tables from which search exports are made: terms, their contexts and nearest terms, and the judged pairs."""
