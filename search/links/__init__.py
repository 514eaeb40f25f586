"""Link extraction from pages and sitemaps, and link scoring."""
