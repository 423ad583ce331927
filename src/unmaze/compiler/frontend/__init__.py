"""From a syntax tree to operations on values. Every call and every generator is inlined."""
