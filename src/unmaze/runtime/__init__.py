"""The loop that drives every search. It knows no problem."""
