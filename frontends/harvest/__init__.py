"""From a wrapper and a start URL to a complete table: all pages of the list, and the pages behind its rows."""
