"""The cache of whole programs, which is found before any inference.

fingerprint     a digest of all that the compiler could read, which is the key
call_fingerprint  the same for a whole call, without its data
serialization   a program as bytes, which another process can link to its own objects
linkage         where each symbol of a program's code points
program_cache   finds a program in memory or on disk, or else compiles and stores it
"""
