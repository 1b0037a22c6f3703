"""Render a check's chosen pages, a few at a time."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.audit.render.choice import EXPECTED, START, choose_pages
from ccbot_py.audit.render.compare import compare_text
from ccbot_py.audit.render.gateway import Gateway, named_origins
from ccbot_py.audit.render.links import ScriptLinks
from ccbot_py.audit.render.program import find_browser
from ccbot_py.audit.reports.model import Rendering
from ccbot_py.loops import run_aside
from ccbot_py.pipeline.probe import Prober
from ccbot_py.pipeline.stages import Stages
from ccbot_py.settings.model import Settings

TABS = 3


@dataclass
class Rendered:
    pages: list[Rendering] = field(default_factory=list)
    left_out: set[str] = field(default_factory=set)  # pages beyond the setting `render_pages`
    expected_left_out: int = 0
    hidden: dict[str, list[str]] = field(default_factory=dict)  # with the pages that link to each
    has_all_links: bool = False  # whether the crawl has followed every link in the HTML
    untried_links: list[str] = field(default_factory=list)
    untried_expected: dict[str, list[str]] = field(default_factory=dict)  # by the page that links
    waiting: set[str] = field(default_factory=set)  # pages with a slow timer that is yet to run

    @cached_property
    def by_url(self) -> dict[str, Rendering]:
        return {page.url: page for page in self.pages}


class Renderer:
    def __init__(self, settings: Settings) -> None:
        """Starts the browser once, so that whatever is missing shows before the crawl."""
        named_origins(settings)
        self._program = find_browser(settings.browser)
        from ccbot_py.audit.render.browser import try_browser

        self._flags = run_aside(try_browser(self._program))

    def render(self, stages: Stages, evidence: Evidence, finished: bool) -> Rendered:
        wanted, most = list(choose_pages(evidence).items()), evidence.settings.render_pages
        rendered = Rendered(left_out={url for url, _ in wanted[most:]}, has_all_links=finished)
        rendered.expected_left_out = sum(why in (START, EXPECTED) for _, why in wanted[most:])
        links = ScriptLinks(evidence, stages.setup.scope)

        async def work() -> None:
            plan, run = stages.plan, stages.store.manifest.runs[-1]
            prober = Prober(stages.setup, run, plan.home or plan.directory)
            gateway = Gateway(stages.setup, prober, evidence)
            try:
                chosen = dict(wanted[:most])
                await self._render_all(chosen, stages, evidence, gateway, links, rendered)
                if finished:
                    rendered.hidden = await links.confirmed(gateway)
            finally:
                await gateway.close()

        if wanted:
            run_aside(work())
        rendered.untried_links = list(links.untried)
        for url in filter(links.is_expected, links.untried):
            for source in links.untried[url]:
                rendered.untried_expected.setdefault(source, []).append(url)
        for page in rendered.pages:
            page.links = [url for url, sources in rendered.hidden.items() if page.url in sources]
        return rendered

    async def _render_all(
        self,
        chosen: dict[str, str],
        stages: Stages,
        evidence: Evidence,
        gateway: Gateway,
        links: ScriptLinks,
        rendered: Rendered,
    ) -> None:
        from ccbot_py.audit.render.browser import open_chromium

        done: dict[str, Rendering] = {}
        crashed: list[str] = []
        tabs = asyncio.Semaphore(TABS)

        async def render_one(url: str) -> None:
            async with tabs:
                stages.plan.progress.stage = f"rendering: {len(done)} of {len(chosen)} pages"
                saved = capture(stages.plan.directory, evidence.outcomes[url])
                assert saved
                view = await chromium.view(saved, gateway)
            if view.crashed:
                crashed.append(url)
            done[url] = compare_text(saved, view, chosen[url])
            if view.is_waiting or done[url].late_words:
                rendered.waiting.add(url)
            links.add(saved, view.links)

        async with open_chromium(self._program, self._flags) as chromium:
            await asyncio.gather(*map(render_one, chosen))
            # A page that brings the whole browser down takes the other tabs with it.
            for url in list(crashed):
                await render_one(url)
        rendered.pages = [done[url] for url in chosen]
