"""Full-text search: an index that follows the catalogue, and queries as people type them."""
