#!/usr/bin/env python3
from filesearch.cli import main

if __name__ == "__main__":
    main()
