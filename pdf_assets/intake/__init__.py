"""From the places where files are found to archived originals. Inputs are only ever read."""
