"""The infinite-population model on the numbers of ones in several blocks of loci."""
