"""Read import files and local folders as records. Nothing here uses the network."""
