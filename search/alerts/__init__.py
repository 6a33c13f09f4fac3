"""Saved searches, and the delivery of messages by email, webhook and chat."""
