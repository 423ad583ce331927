"""States in a form that means the same to another process, and the checkpoint that is made of them.

names      what stands for the objects that are older than the search
packets    some states, as rows of bits or as a pickle
shapes     how Python reads such rows
ports      packets into and out of a space
journal    the checkpoint of a breadth-first search
"""
