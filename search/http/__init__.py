"""HTTP: the client, the response cache, robots.txt, rate limits, the SSRF guard and the browser."""
