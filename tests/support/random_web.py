"""Seeded webs with a bit of everything."""

import random

from ccbot_py.exchange import FetchError
from tests.support.webs import Reply, Web, page, plain, redirect


def random_web(seed, hosts=5, pages=25, errors=True, chains=True):
    """The web, and its seeds."""
    dice = random.Random(seed)
    origins = [f"https://h{n}.test" for n in range(hosts)]
    urls = [f"{origin}/{n}" for origin in origins for n in range(pages)]
    web = Web()
    for origin in origins:
        rules = f"User-agent: *\nDisallow: /{dice.randrange(2, 9)}\n"
        rules += f"Crawl-delay: {dice.choice([0, 0, 3])}\nSitemap: {origin}/map.txt"
        trouble = [Reply(503), Reply(FetchError("dns")), redirect(f"{origins[0]}/robots.txt")]
        choices = [plain(rules)] * 6 + [Reply(404)] + (trouble if errors else [])
        web.pages[f"{origin}/robots.txt"] = dice.choice(
            choices[: 1 if origin == origins[0] else 99]
        )
        web.pages[f"{origin}/map.txt"] = plain("\n".join(dice.sample(urls, 10)))
    for url in urls:
        link_to = dice.sample(urls, dice.randrange(6))
        target = dice.choice(urls) if chains else url + "/new"
        kinds = [page(*link_to)] * 6 + [page(text="same"), Reply(404), Reply(403)]
        kinds += [redirect(target), redirect(target, 302), redirect("https://out.test/")]
        if errors:
            kinds += [Reply(503), Reply(429), Reply(FetchError("timeout")), Reply(301), Reply(204)]
        web.pages[url] = dice.choice(kinds)
    seeds = [f"{origin}/" for origin in origins]
    web.pages |= {seed: page(*dice.sample(urls, 8)) for seed in seeds}
    return web, seeds
