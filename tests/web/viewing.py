"""Reading the viewer's pages without a browser."""

import html
import re
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from scenegauge.web.viewer.app import viewer
from tests.web.helpers import browser, in_thread


def served(*paths, **options):
    return in_thread(lambda _: viewer(paths, **options))


@contextmanager
def viewing(*paths, **options):
    with served(*paths, **options) as address, browser(address) as client:
        yield client


def found(pattern, text):
    return [html.unescape(each) for each in re.findall(pattern, text, re.DOTALL)]


def page_of(client, path="/item", **query):
    return client.get(path, params=query).raise_for_status().text


def listed(client, **query):
    """The ids on one page of the list."""
    addresses = found('data-row href="(.*?)"', page_of(client, "/", **query))
    return [parse_qs(urlsplit(address).query)["id"][0] for address in addresses]


def tags(text):
    return set(found('class="tag caveat"[^>]*>(.*?)<', text))


def frames_given(client, text, run=0):
    addresses = found(rf'src="(/given\?[^"]*run={run}[^"]*)"', text)
    return [client.get(address).raise_for_status().content for address in addresses]


def prompts_given(text):
    return found("<pre>(.*?)</pre>", text)
