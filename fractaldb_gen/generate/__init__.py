"""The method: numbers in, arrays out, no I/O. A change here changes what a seed gives."""
