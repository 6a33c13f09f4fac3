"""Tags and notes on hosts and contents."""
