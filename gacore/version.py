"""The release, which every saved file names."""

__version__ = "0.2.0"
