"""The answer to a hook event: which bell has just rung, for the person and for the model.

`events.py` reads an event, `bells.py` confirms it against the call's plan, and `words.py` says it.
The model's part reaches it as a system message, so nothing of a tool's output may get into it.
"""
