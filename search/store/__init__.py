"""Write hosts, files and observations. No other package changes them."""
