"""The one way out.

Text becomes a syntax tree (`parser`), and is checked against the fields (`fields`, `reader`) to
give conditions that no engine owns (`conditions`). Those become SQL (`grouping`, `clauses`), which
`plan` and `strategies` arrange. `run` is the door.
"""
