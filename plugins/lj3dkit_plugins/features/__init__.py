"""What can be measured at each locus, or for each chromosome, of a structure."""
