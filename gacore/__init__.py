"""What a GA is: landscapes, operators, arithmetic and the Model protocol."""
