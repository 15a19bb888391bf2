"""What every result can do: print, convert, save and load."""
