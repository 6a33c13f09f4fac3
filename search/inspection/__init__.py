"""Judge a file by its bytes. Nothing here writes them anywhere, or makes a request.

The result depends on the content alone, never on the file's name, so it holds for every copy.
"""
