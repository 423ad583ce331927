"""Passes over the IR, once types have settled. Each may refuse the code, or add guards to it.

effects          no side effect may go unnoticed
cold             branches with a side effect, which a guard replaces
unlikely         branches that a whole call will probably never take
scratch          globals and attributes that a call assigns before it reads them
untranslated     the same for code that has no instructions, judged by its syntax
reachable        the objects that such code could reach
memos            no other code may read a dict that is the user's own memo
set_order        nothing may depend on the order of a set
deoptimization   after a guard has failed, whether Python takes one node or the whole search
"""
