"""The pages of one host."""
