"""How each method is trained. A file has the name of its method, and gives `fit(training: Training) -> Model`.

`settings/methods.py` lists the methods, and says which features each reads.
"""
