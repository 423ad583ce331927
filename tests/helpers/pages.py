"""What a page holds, and a small problem to draw."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

from unmaze import Move, Problem

NASTY = "</script><img src=x onerror=alert(1)><!--[bold]$x$\x1b[2J\"'&\ud800"


SPELT_OUT = "</script><img src=x onerror=alert(1)><!--[bold]$x$\\x1b[2J"


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def recordings(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def steps(recording):
    return [(recording["captions"][caption][0], node) for caption, node in recording["steps"]]


def pictures(shown):
    return [ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", shown._repr_html_(), re.S)]


ROADS = {"A": {"B": 1, "C": 5}, "B": {"A": 1, "C": 2}, "C": {"D": 1.5}, "D": {}, "E": {"C": 9}}


def drives(town):
    return [Move(there, km, f"to {there}") for there, km in ROADS[town].items()]


TRIP = Problem(starts=["A", "E", "A"], moves=drives, goal=lambda town: town == "D")


HIDDEN = """selector => [...document.querySelectorAll(selector)].filter(part => {
    const { left, right, top, bottom, width, height } = part.getBoundingClientRect();
    const owner = part.closest("li, .board, .text, nav") ?? part;
    const isSeen = (x, y) => owner.contains(document.elementFromPoint(x, y));
    const corners = [left + 3, right - 3].flatMap(x => [top + 3, bottom - 3].map(y => isSeen(x, y)));
    return width < 8 || height < 8 || corners.includes(false);
}).map(part => part.outerHTML.slice(0, 80))"""
"""The parts that are squeezed away, or have a corner that is off the screen, clipped or covered."""
