"""The one model of Volcano's scheduler. `model` answers the questions, and the rest is what it goes by."""
