"""The package catalogue, which tells stock library files from altered and private ones."""
