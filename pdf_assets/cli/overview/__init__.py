"""Drop-in replacements for the programs that Overview runs."""
