"""Values on their way between Python and compiled code, and the forms in which searches keep them."""
