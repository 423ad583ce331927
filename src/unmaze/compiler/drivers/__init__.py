"""The search loops that are compiled around a user's functions, and how states enter and leave them."""
