"""Rules and searches on bitboards.

The rules are plain Python on integers, and import no numba. The searches compile that same code
into themselves, so there is one set of rules. All that is compiled lies in this folder, because
the cache of machine code is named after the folder's sources.
"""
