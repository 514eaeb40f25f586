"""From an address on a page to a whole place: its name, phone, links, role and confidence."""
