"""Newton's method, linear algebra and eigenvalues. Arrays in, arrays out: nothing here knows a GA."""
