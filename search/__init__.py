"""Page acquisition: sources, HTTP, online services and crawl order."""
