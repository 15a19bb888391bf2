"""The release, which every saved file names, and the packages that make it up."""

__version__ = "0.2.0"

PACKAGES = ("gadyn", "gacore", "unitation", "fullmodel", "finitega")
