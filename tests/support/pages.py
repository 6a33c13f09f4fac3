"""Fetch pages and read their text."""

from urllib.parse import parse_qs, urlsplit

from lxml import html


def get(client, path="/", /, status=200, **parameters):
    response = client.get(path, parameters or None)
    assert response.status_code == status
    return html.fromstring(response.getvalue().decode())


def text(element):
    return " ".join(element.text_content().split())


def card_lines(page):
    """Return each card's lines of text, without its badges."""
    lines = ".//*[self::h2 or self::p][not(@class='marks')]"
    return [[text(line) for line in card.xpath(lines)] for card in page.find_class("card")]


def filenames(page):
    return [text(name) for name in page.find_class("filename")]


def query_of(link):
    return parse_qs(urlsplit(link.get("href")).query)["q"][0]
