"""Figures. Matplotlib loads when the first one is drawn."""
