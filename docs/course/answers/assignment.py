"""The assignment: spend no request on a URL whose shape says that it brings nothing."""

import numpy as np

from ccbot_py.policies.schedule import Adaptive
from ccbot_py.policies.scoring import Harmonic

# An endless calendar, a chain of redirects, and a second URL for a page.
SHAPES = ("/calendar/", "/go/", "?ref=")


class Choosy(Harmonic):
    def score(self, pages):
        useless = np.array([any(shape in url for shape in SHAPES) for url in pages.url])
        # Every site of this web lives at www. or a subdomain, so a bare domain only redirects.
        alias = np.array([url.split("/")[2].count(".") == 1 for url in pages.url])
        return super().score(pages) | {"shape": -5.0 * (useless | alias)}

    def weight(self, domains):
        # The important pages crowd on the best domains.
        return 1 / domains.harmonic


class Patient(Adaptive):
    def interval(self, visits):
        factor = np.select([visits.changed, visits.unchanged], [0.8, 3.0], 1.0)
        return visits.interval_days * factor
