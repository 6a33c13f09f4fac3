"""The HTTP client through which every outgoing request is made, and its address guard."""
