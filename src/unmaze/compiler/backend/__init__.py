"""The back end: from IR to LLVM's assembly language, to object code, and to functions for Python to call.

codegen, helpers    write a module of IR as LLVM's text
llvm                compiles that text to object code for this CPU
optimizer           does so with optimization, in a subprocess
object_cache        keeps object code on disk
linker              links object code into this process
loader              runs a module's code, and replaces quick code with optimized code
"""
