"""The one way out.

Text becomes a syntax tree (`parser`), and is checked against the fields (`fields`, `reader`) to
give conditions that no engine owns (`conditions`). The database (`planner`) or a search cluster
(`cluster`) finds their rows, and `engines` chooses which. `run` is the door.
"""
