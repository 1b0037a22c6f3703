"""Random blogs in random themes, and what may stand in place of a post's text."""

import json
import random

from tests.support.sites import essay
from tests.support.webs import Reply, redirect

SUBJECTS = ["assam", "ceylon", "sencha", "matcha", "oolong", "rooibos", "jasmine", "yunnan"]
THEMES = [
    '<main><article><h1>{title}</h1><div class="entry-content">{text}</div></article>{more}</main>',
    "<main><article><h1>{title}</h1><div>{text}</div></article>{more}</main>",
    '<div id="page"><h1>{title}</h1><div id="content">{text}</div>{more}</div>',
]
MENU = '<nav><a href="/contact">Contact</a> <a href="/unsere-tarife">Tarife</a></nav>'
NEWSLETTER = "<aside>Subscribe to keep up with new posts.</aside>"
WORD_COUNT = '<meta itemprop="wordCount" content="1200">'
MORE = '<a href="/post">Delivery</a>'
# Each is a sound post's whole text.
SOUND = [
    "<p>an old silent pond<br>a frog jumps in<br>the sound of water</p>",
    "<p>The shop is closed for maintenance on Monday, and opens again on Tuesday.</p>",
    '<img src="/cup.jpg"><p>A cup of white china, 9 euros. Currently unavailable.</p>',
    f"<p>ImportError: no module named tea</p><p>{essay('that error')}</p>",
    '<p>To change your address, <a href="/login">sign in</a> and open the page of your account, '
    "where you will find the form.</p>",
    f"<p>{essay('a whole post', 22)}</p><aside>Subscribe to keep reading posts like it.</aside>",
]
NOTICE = "<p>Tämä sisältö ei ole juuri nyt luettavissa, pahoittelemme häiriötä.</p>"


class Blog:
    """Its sound pages have what a careless rule would take for a substitute."""

    def __init__(self, seed, posts=60):
        self.dice = dice = random.Random(seed)
        self.theme = dice.choice(THEMES)
        names = [f"{SUBJECTS[number % 8]}-{number}" for number in range(posts)]
        self.paths = [f"/part{number // 12}/{name}" for number, name in enumerate(names)]
        self.pages = {}
        for path in self.paths:
            more = dice.choice(["", comments(path), teasers(path), NEWSLETTER])
            self.write(path, f"<p>{essay(path, dice.choice([2, 30, 30, 60]))}</p>", more)
        links = "".join(f'<li><a href="{path}">On {path}</a></li>' for path in self.paths)
        self.write("/", f"<p>{essay('us')}</p><ul>{links}</ul>", MORE, title="The tea blog")
        self.write("/post", "<p>Express is for members only, and not available abroad.</p>")
        self.write("/contact", "<p>Write to us, and we answer in a day.</p>", title="Get in touch")
        self.write("/unsere-tarife", f"<p>{essay('our prices')}</p>")

    def write(self, path, text, more="", title=None, head="", menu=MENU):
        title = title or f"All about {path.rpartition('/')[2].replace('-', ' ')}"
        body = self.theme.format(title=title, text=text, more=more)
        page = f'<!doctype html><html lang="en"><title>{title}</title>{head}{menu}{body}'
        self.pages[path] = Reply(200, page, {"Content-Type": "text/html; charset=utf-8"})


def comments(path):
    said = "".join(f"<li><p>{essay(f'{path} reply {n}', 5)}</p></li>" for n in range(3))
    return f'<section id="comments"><h2>Replies</h2><ol>{said}</ol></section>'


def teasers(path):
    cards = (f'<h3><a href="/">More</a></h3><p>{essay(f"{path} card {n}", 5)}</p>' for n in "12")
    return f'<div class="related-posts">{"".join(cards)}</div>'


def only_comments(blog, path):
    blog.write(path, "", comments(path))


def only_teasers(blog, path):
    blog.write(path, "", teasers(path))


def error_in_words(blog, path):
    said = ["Something went wrong. Please try again later.", "Sign in to read this post."]
    blog.write(path, f"<p>{blog.dice.choice(said)}</p>")


def error_by_markup(blog, path):
    box = blog.dice.choice(['role="alert"', 'class="page-error"'])
    blog.write(path, f"<div {box}>{NOTICE}</div>")


def report_of_the_parser(blog, path):
    said = f"<p>System Message: ERROR/3 (<code>{path}.rst</code>, line 4)</p><pre>.. tea::</pre>"
    blog.write(path, f'<div class="system-message">{said}</div>')


def crash(blog, path):
    trace = "".join(f"<br>#{n} /srv/www/view{n}.php({n}): render(post, theme)" for n in range(30))
    blog.write(path, f"<b>Fatal error</b>: Uncaught TypeError in /srv/www/a.php on line 7{trace}")


def no_value(blog, path):
    blog.write(path, f"<p>{blog.dice.choice(['[object Object]', '[gallery id=4]', 'None'])}</p>")


def less_than_declared(blog, path):
    data = json.dumps({"@type": "Article", "wordCount": 1200})
    forms = f'<script type="application/ld+json">{data}</script>', WORD_COUNT
    head = blog.dice.choice(forms)
    blog.write(path, f"<p>{essay(path, 10)}</p>", head=head)


def without_the_menu(blog, path):
    blog.write(path, f"<p>{path[1:6]}.</p>{NOTICE}", menu="")


def not_to_be_indexed(blog, path):
    blog.write(path, f"<p>{path[1:6]}!</p>{NOTICE}", head='<meta name="robots" content="noindex">')


def with_a_link_to_sign_in(blog, path):
    blog.write(
        path, f'<p>{path[1:6]}?</p>{NOTICE}<p><a href="https://id.example/login">Kirjaudu</a></p>'
    )


def left_to_the_browser(blog, path):
    script = '<template data-dgst="BAILOUT"></template><!--/$--><script src="/a.js"></script>'
    blog.write(
        path, f"<p>Written on the third of March by one of our tasters, for {path}</p>{script}"
    )


def teaser(blog, path):
    ends = "<p>Subscribe today to keep reading.</p>", "<aside>This post is for members only</aside>"
    blog.write(path, f"<p><code>tea</code> {essay(path, 10)}</p>{blog.dice.choice(ends)}")


def scraps(blog, path):
    said = ["11 February 2025 · 2 min", f"Body object ({path})", "Warning: no key in a.php, line 1"]
    blog.write(path, f"<p>{blog.dice.choice(said)}</p>")


def markup_left_unread(blog, path):
    said = ["REDIRECT Tea", "::swagger tea", "Page(/shared/tea)", "Template loop found in Tea"]
    blog.write(path, f"<p>{blog.dice.choice(said)}</p>")


def only_subheadings(blog, path):
    blog.write(path, f"<h2>Classes of {path}</h2><h2>Functions<a href='#f'>¶</a></h2>")


def half_uploaded(blog, path):
    blog.write(path, f"<p>{essay(path, 60)}</p>")
    blog.pages[path].body = blog.pages[path].body[:1501]


def swallowed_by_a_script(blog, path):
    blog.write(path, f'<p>{essay(path, 12)}</p><script src="/a.js"/><p>{essay(path, 60)}</p>')
    blog.pages[path].body += "</html>"


def plain_error(blog, path):
    blog.pages[path] = Reply(200, f"Liian monta pyyntoa: {path}", {"Content-Type": "text/plain"})


def servers_own_page(blog, path):
    blog.write(path, f"<p>{essay('the web server', 10)}</p>", title="Welcome to nginx!")


def sent_to_an_offer(blog, path):
    blog.write("/shop/subscribe", f"<p>{essay('our offer', 20)}</p>")
    blog.pages[path] = redirect("/shop/subscribe", 301)


def sent_to_the_menu(blog, path):
    blog.pages[path] = redirect("/unsere-tarife", 301)


SUBSTITUTES = [
    *(only_comments, only_teasers, only_subheadings, scraps, teaser, less_than_declared),
    *(error_in_words, error_by_markup, crash, no_value, plain_error, servers_own_page),
    *(without_the_menu, not_to_be_indexed, with_a_link_to_sign_in, left_to_the_browser),
    *(markup_left_unread, report_of_the_parser),
    *(half_uploaded, swallowed_by_a_script, sent_to_an_offer, sent_to_the_menu),
]
