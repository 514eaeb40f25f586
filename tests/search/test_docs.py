import re

from tests.manual import read_section
from tests.search.servers import make_page


async def test_custom_crawl_example_follows_pagination(serve):
    manual = read_section("search.md", "A custom crawl")
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    site = await serve({"/": make_page(Contact="/contact", Next="/two"), "*": "The end"})
    assert await names["list_pages"](f"{site.url}/") == ([f"{site.url}/", f"{site.url}/two"], True)
