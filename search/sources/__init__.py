"""The sources of a search: websites, local files and WARC archives."""
