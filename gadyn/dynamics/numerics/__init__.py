"""Linear algebra and Newton's method on any model. Arrays in, arrays out."""
