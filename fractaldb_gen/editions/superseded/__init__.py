"""Code that only earlier editions still run, faults and all. Nobody needs to read it."""
