"""One file for each type of value. `base` lists a type's operations, and refuses those that it leaves out."""
