"""The web application of `pdf-assets serve`: server-rendered, with nothing loaded from elsewhere."""
