"""From the places where files are found to archived originals. Inputs are only read, but for the spool."""
