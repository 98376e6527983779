"""Give a PDF an invisible text layer from words that were recognised before."""
