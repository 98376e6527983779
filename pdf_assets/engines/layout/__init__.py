"""Label a page's own text: blocks in reading order, and tables as cells. Distances are in points."""
