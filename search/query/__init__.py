"""The one way out.

Text becomes a syntax tree (`parser`), is checked against the fields (`fields`, `reader`) to give
conditions that no engine owns (`conditions`), and only then becomes SQL (`sql`). `run` pages it.
"""
