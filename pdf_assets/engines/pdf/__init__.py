"""Work on PDFs, with plain values in and out. The assets and the Overview commands share it."""
