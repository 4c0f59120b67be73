"""One module for each way of choosing. `choice/model.py` says which features each reads."""
