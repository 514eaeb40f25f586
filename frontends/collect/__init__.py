"""`mia collect`: from a spreadsheet of websites to one table of their places."""
