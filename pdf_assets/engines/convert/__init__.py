"""From any file to a PDF, or to the files inside it. One module a family of formats."""
