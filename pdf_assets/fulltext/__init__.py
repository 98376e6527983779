"""Extractions as arXiv's fulltext service knows them: a document's text under a name and a version."""
