"""T-Wrappers and BFOIL: wrappers that match a page's tree. docs/learners.md maps the modules to the papers."""
