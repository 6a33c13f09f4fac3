"""Write a message as the JSON that the incoming webhooks of Slack, Mattermost and Teams take.

Text goes only where the service reads no markup, and it is defanged as well, since a service that
took an exposed file's URL for a link would fetch it. The only link is the one to this site.
"""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

from search.alerts.messages import Message, Payload, Section
from search.models.alerts import ChatService
from search.values.text import printable

_LINES_PER_SECTION = 10
_LINE_LENGTH = 280
# Mattermost splits a post at 16,383 characters, even inside a code block. Teams refuses 28 KB.
_BYTES_FOR_LINES = 11_000
_MARKUP_BYTES_PER_LINE = 100

# Mattermost rewrites <!channel> and <url|text> even in code, and Teams fills in {{DATE(...)}}.
_HARMLESS = str.maketrans({"<": "‹", ">": "›", "`": "'", "@": "[at]", "{": "(", "}": ")"})
_PART_OF_A_LINK = re.compile(r"\.(?=\w)|:(?=//)")


def defang(text: str) -> str:
    """Return one line that holds no link, mention or code fence: `https[:]//example[.]org`."""
    line = _PART_OF_A_LINK.sub(r"[\g<0>]", printable(text).translate(_HARMLESS))
    if len(line) <= _LINE_LENGTH:
        return line
    # The end of a URL has the file's name.
    return f"{line[: _LINE_LENGTH // 2]}…{line[-(_LINE_LENGTH // 2 - 1) :]}"


def chat_payload(service: str, message: Message) -> Payload:
    room = _BYTES_FOR_LINES // max(len(message.sections), 1)
    sections = [_fitted(section, room) for section in message.sections]
    return _WRITERS[service](message._replace(title=defang(message.title), sections=sections))


def _fitted(section: Section, room_bytes: int) -> Section:
    """Keep the lines that there is room for, and add one that counts the rest."""
    lines: list[str] = []
    more = section.total
    for line, details in islice(section.entries(), _LINES_PER_SECTION):
        entry = [defang(line), *(f"  ↳ {defang(detail)}" for detail in details)]
        room_bytes -= sum(len(each.encode()) + _MARKUP_BYTES_PER_LINE for each in entry)
        if room_bytes < 0:
            break
        lines, more = lines + entry, more - 1
    if more:
        lines.append(f"and {more:,} more")
    return Section(defang(section.heading), lines, section.total)


def _slack(message: Message) -> Payload:
    def block(kind: str, element: dict[str, Any]) -> dict[str, Any]:
        return {"type": "rich_text", "elements": [{"type": kind, "elements": [element]}]}

    def bold(text: str) -> dict[str, Any]:
        return block("rich_text_section", {"type": "text", "text": text, "style": {"bold": True}})

    blocks = [bold(message.title)]
    for heading, lines, *_ in message.sections:
        code = {"type": "text", "text": "\n".join(lines)}
        blocks += [bold(heading), block("rich_text_preformatted", code)]
    link = {"type": "link", "url": message.link, "text": message.link_text}
    return {
        # Notifications show this in place of the blocks.
        "text": message.title.replace("&", "&amp;"),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [*blocks, block("rich_text_section", link)],
    }


def _mattermost(message: Message) -> Payload:
    parts = [f"#### `{message.title}`"]
    for heading, lines, *_ in message.sections:
        parts += [f"**{heading}**", "\n".join(["```", *lines, "```"])]
    return {"text": "\n\n".join([*parts, f"[{message.link_text}]({message.link})"])}


def _teams(message: Message) -> Payload:
    # A TextBlock would read Markdown. A TextRun does not.
    def block(text: str, spacing: str, **style: str) -> dict[str, Any]:
        run = {"type": "TextRun", "text": text, **style}
        return {"type": "RichTextBlock", "spacing": spacing, "inlines": [run]}

    body = [block(message.title, "none", weight="bolder", size="medium")]
    for heading, lines, *_ in message.sections:
        body += [block(heading, "medium", weight="bolder"), *(block(x, "none") for x in lines)]
    card = {
        "type": "AdaptiveCard",
        "version": "1.2",
        "msteams": {"width": "Full"},
        "body": body,
        "actions": [{"type": "Action.OpenUrl", "title": message.link_text, "url": message.link}],
    }
    kind = "application/vnd.microsoft.card.adaptive"
    attachment = {"contentType": kind, "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


_WRITERS: dict[str, Callable[[Message], Payload]] = {
    ChatService.SLACK: _slack,
    ChatService.MATTERMOST: _mattermost,
    ChatService.TEAMS: _teams,
}
