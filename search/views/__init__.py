"""The pages. A view reads the request, calls a function of its subject, and renders."""
