"""The crawl policy that finds all branches on one company's site."""
