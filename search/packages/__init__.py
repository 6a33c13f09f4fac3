"""The catalogue of packages, which tells a stock file from an altered or a private one."""
