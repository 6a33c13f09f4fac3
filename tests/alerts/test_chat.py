"""Text from strangers stays text in Slack, Mattermost and Teams."""

import json

import pytest

from search.alerts.chat import chat_payload, defang
from search.alerts.messages import Message, Section
from search.models.alerts import ChatService

pytestmark = pytest.mark.once

LINK = "https://search.example.org/digests/1"
HOSTILE = "<!channel> @here\n```[a](https://evil.example) <at>x</at> www.evil.example {{DATE(0)}}"


def payload(service, lines, sections=1, title="Digest"):
    parts = [Section("New", lines, len(lines))] * sections
    return chat_payload(service, Message(title, parts, "See it all", LINK))


@pytest.mark.parametrize("service", ChatService.values)
def test_names_make_no_mention_link_or_markup(service):
    sent = json.dumps(payload(service, [HOSTILE], title=HOSTILE), ensure_ascii=False)
    assert sent.count(LINK) == sent.count("://") == 1
    assert [part for part in ("<", "@", "evil.example", "{{", "\\n```[") if part in sent] == []
    assert "evil[.]example" in sent


def test_each_service_gets_text_where_it_reads_no_markup():
    line = "*a*_b_"
    [code] = payload("slack", [line])["blocks"][2]["elements"]
    assert code == {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": line}]}
    assert f"\n```\n{line}\n```\n" in payload("mattermost", [line])["text"]
    [attachment] = payload("teams", [line])["attachments"]
    assert attachment["content"]["body"][2]["inlines"] == [{"type": "TextRun", "text": line}]


@pytest.mark.parametrize("service", ChatService.values)
def test_long_message_fits_and_counts_the_rest(service):
    sent = json.dumps(payload(service, ["語" * 5000] * 100, sections=7), ensure_ascii=False)
    assert (len(sent.encode()) < 16_000, sent.count("and 99 more")) == (True, 7)


def test_shortened_line_keeps_the_file_name():
    assert defang(f"https://example.org/{'a' * 999}/dump.sql").endswith("a/dump[.]sql")
